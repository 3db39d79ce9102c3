package collections

// A date is yyyy-mm-dd. Months and days are not checked.
type date [10]byte

var (
	noDate    = date([]byte("0000-00-00"))
	firstDate = date([]byte("0000-01-01"))
)

// parseDate reads a Date tag: yyyy.mm.dd or yyyy, in digits and question marks.
func parseDate(value []byte) date {
	const shape = "????.??.??"
	if len(value) != 4 && len(value) < len(shape) {
		return noDate
	}
	value = value[:min(len(value), len(shape))]
	for i, b := range value {
		if b != shape[i] && (shape[i] == '.' || !isDigit(b)) {
			return noDate
		}
	}
	d := firstDate
	setPart(d[:4], value[:4])
	if len(value) > 4 {
		setPart(d[5:7], value[5:7])
		setPart(d[8:], value[8:])
	}
	return d
}

// setPart writes the number that text starts with into part, unless it is 0.
func setPart(part, text []byte) {
	n := leadingInteger(text)
	if n == 0 {
		return
	}
	for i := len(part) - 1; i >= 0; i-- {
		part[i], n = byte('0'+n%10), n/10
	}
}

func (d *date) year() int { return int(leadingInteger(d[:4])) }

// month counts calendar months. One above 12 counts as December.
func (d *date) month() int { return 12*d.year() + int(min(leadingInteger(d[5:7]), 12)) }

// A season splits the games of one "EVENT, SITE" into tournaments. Given their dates
// in order, it finds START, the day on which each game's tournament began.
type season struct {
	start      date
	startMonth int
	lastMonth  int // 0 before the first game
}

// join sets s.start to the date if a game on that date begins a new tournament.
func (s *season) join(d date) {
	const longest = 6 // months after the first
	if d == noDate {
		d = firstDate
	}
	month := d.month()
	if s.lastMonth == 0 || month > s.lastMonth+1 || month > s.startMonth+longest {
		s.start, s.startMonth = d, month
	}
	s.lastMonth = month
}
