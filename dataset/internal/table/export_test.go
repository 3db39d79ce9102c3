package table

// For the benchmarks, which need rows from packages that import this one.
var (
	WordFrame = new(wordCompressor).appendFrame
	SignFrame = new(signCompressor).appendFrame
)
