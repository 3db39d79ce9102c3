package pgntext

// Lichess writes " [%clk 0:03:00] " between braces after every move. These functions
// know that form alone, and compare it eight bytes at a time.

const (
	clockSize = len(" [%clk 0:03:00] ")

	// The two halves of that text with zeros for its digits, as load reads them.
	clockFront = ' ' | '['<<8 | '%'<<16 | 'c'<<24 | 'l'<<32 | 'k'<<40 | ' '<<48 | '0'<<56
	clockBack  = ':' | '0'<<8 | '0'<<16 | ':'<<24 | '0'<<32 | '0'<<40 | ']'<<48 | ' '<<56
	// The low halves of the digits.
	frontDigits = 0x0f << 56
	backDigits  = 0x0f0f<<8 | 0x0f0f<<32
)

// beginsClock reports whether text begins with such a comment in braces, and a space.
// It takes the six characters from ':' to '?' for digits too.
func beginsClock(text []byte) bool {
	return text[0] == '{' && load(text, 1)&^frontDigits == clockFront && load(text, 9)&^backDigits == clockBack && string(text[17:19]) == "} "
}

// Clock reads the content of a comment, if it has exactly that form.
func Clock(comment []byte) (seconds int, ok bool) {
	if len(comment) != clockSize {
		return 0, false
	}
	front, back := load(comment, 0)^clockFront, load(comment, 8)^clockBack
	digits := back | front>>56
	pairs := 10*(back>>8) + back>>16 // the minutes in byte 0, and the seconds in byte 3
	ok = front&^frontDigits|back&^backDigits|(digits+6*ones)&(0x10*ones) == 0
	return int(3600*(front>>56) + 60*(pairs&0xff) + pairs>>24&0xff), ok
}
