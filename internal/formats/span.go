package formats

// A Span is a stretch of a binary file that can be decoded alone, and then gives the
// same games as it does within the whole.
type Span struct {
	Start, End int64
	// BlockEnd is where the block that holds Start ends, if the format has blocks.
	BlockEnd int64
	// InGameOrder says that its records were found to follow each other as in games.
	InGameOrder bool
}

// A SpanDecoder is a Decoder for the bytes of a span.
type SpanDecoder func(data []byte, s Span, sink Sink) error

// A Blocked is a Reader whose chunks are whole blocks, so that its Decoder cannot take a span.
type Blocked interface{ NewSpanDecoder() SpanDecoder }
