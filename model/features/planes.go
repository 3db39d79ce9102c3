package features

import "github.com/chessmill/chessmill/encode"

// planes feeds a network the dataset's tensors as they are stored: the board,
// and the history and the state if the input names them.
type planes struct{ input encode.Input }

func (p *planes) Size() int                   { return p.input.Size() }
func (p *planes) Views() int                  { return 1 }
func (p *planes) Buckets() int                { return 1 }
func (p *planes) BucketOf(int) int            { return 0 }
func (p *planes) Opposed(*encode.Sample) bool { return false }

func (p *planes) AppendActive(active []uint16, s *encode.Sample, _ int) []uint16 {
	return p.input.AppendActive(active, s)
}

func (p *planes) AppendViews(active []uint16, s *encode.Sample) []uint16 {
	return p.input.AppendActive(active, s)
}
