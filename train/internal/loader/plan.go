package loader

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

// A Stream is a list of chunks whose samples are spread evenly over a pass.
type Stream struct {
	Chunks []int // the number of samples in each
	// Repeat is how often a pass takes each sample. A fraction takes that share
	// of them, another one in each pass.
	Repeat float64
}

// length returns how many samples the stream gives to a pass.
func (s Stream) length() int64 {
	var samples int64
	for _, n := range s.Chunks {
		samples += int64(n)
	}
	return int64(math.Round(s.Repeat * float64(samples)))
}

// A Piece is a chunk's samples from From up to To.
type Piece struct{ Stream, Chunk, From, To int }

// A plan cuts a pass into windows. It shuffles each stream's chunks, lays them
// end to end, and gives window k the k-th of equal parts of every stream.
type plan struct {
	streams []Stream
	seed    uint64
	lengths []int64 // of the streams
	length  int64   // of a pass
	windows int64   // in a pass

	pass   int64     // that visits is for
	visits [][]visit // for each stream
}

// A visit is a chunk's place in its stream.
type visit struct {
	chunk int
	end   int64
}

func newPlan(streams []Stream, chunksInMemory, leastChunk int, seed uint64) *plan {
	p := &plan{streams: streams, seed: seed, pass: -1}
	largest := max(leastChunk, 1)
	for _, stream := range streams {
		p.lengths = append(p.lengths, stream.length())
		p.length += stream.length()
		if stream.length() > 0 {
			largest = max(largest, slices.Max(stream.Chunks))
		}
	}
	p.windows = int64(math.Ceil(float64(p.length) / float64(chunksInMemory) / float64(largest)))
	return p
}

// random returns the generator for one shuffle of one pass. As no shuffle
// depends on an earlier one, a resumed run can start anywhere.
func (p *plan) random(pass, shuffle int64) *rand.Rand {
	return rand.New(rand.NewPCG(p.seed, uint64(pass)<<32^uint64(shuffle)))
}

// cut returns where window k of a pass starts in a stream.
func (p *plan) cut(stream int, k int64) int64 { return p.lengths[stream] * k / p.windows }

// start returns where window k starts in its pass.
func (p *plan) start(k int64) int64 {
	var start int64
	for stream := range p.streams {
		start += p.cut(stream, k)
	}
	return start
}

// locate returns the window that holds a sample, counted over all passes.
func (p *plan) locate(sample int64) (pass, k int64) {
	ends := func(k int) bool { return p.start(int64(k)+1) > sample%p.length }
	return sample / p.length, int64(sort.Search(int(p.windows), ends))
}

func (p *plan) shuffleChunks(pass int64) {
	p.pass, p.visits = pass, make([][]visit, len(p.streams))
	random := p.random(pass, p.windows)
	for i, stream := range p.streams {
		for end := int64(0); end < p.lengths[i]; {
			for _, chunk := range random.Perm(len(stream.Chunks)) {
				if samples := stream.Chunks[chunk]; samples > 0 {
					end += int64(samples)
					p.visits[i] = append(p.visits[i], visit{chunk, end})
				}
			}
		}
	}
}

// pieces returns what makes up window k of a pass.
func (p *plan) pieces(pass, k int64) []Piece {
	if pass != p.pass {
		p.shuffleChunks(pass)
	}
	var pieces []Piece
	for stream, visits := range p.visits {
		from, to := p.cut(stream, k), p.cut(stream, k+1)
		for i := sort.Search(len(visits), func(i int) bool { return visits[i].end > from }); from < to; i++ {
			v := visits[i]
			start, end := v.end-int64(p.streams[stream].Chunks[v.chunk]), min(v.end, to)
			pieces = append(pieces, Piece{stream, v.chunk, int(from - start), int(end - start)})
			from = end
		}
	}
	return pieces
}
