package table

// For the benchmarks, which need rows from packages that import this one.
var (
	DecodeFrame = decodeFrame
	DecodeSigns = decodeSigns
	WordFrame   = new(wordCompressor).appendFrame
	SignFrame   = new(signCompressor).appendFrame
)
