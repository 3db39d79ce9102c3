package list

import (
	"iter"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/internal/formats"
	"github.com/chessmill/chessmill/internal/formats/columns"
	"github.com/chessmill/chessmill/pgn"
)

// fenFields holds the characters that each field of a FEN after the first may have.
var fenFields = []string{"wbWB", "-KQkqABCDEFGHabcdefgh", "-abcdefgh12345678", "0123456789", "0123456789"}

// cutFEN parts a FEN from what follows it. It has up to most fields, or six if that is 0.
func cutFEN(line string, most int) (fen, rest string) {
	const stops = " \t,;:|\"'["
	wordEnd := func(i int) int {
		if n := strings.IndexAny(line[i:], stops); n >= 0 {
			return i + n
		}
		return len(line)
	}
	var ends [6]int
	ends[0] = wordEnd(0)
	count := 1
	for _, allowed := range fenFields {
		start := len(line) - len(strings.TrimLeft(line[ends[count-1]:], " "))
		end := wordEnd(start)
		if count == most || end == start || strings.Trim(line[start:end], allowed) != "" {
			break
		}
		ends[count] = end
		count++
	}
	if count == 5 && ends[4] == len(line) {
		count-- // one number alone is a label: the counters come as a pair
	}
	return line[:ends[count-1]], line[ends[count-1]:]
}

func sampleEPD(records []string) *columns.Sample {
	sample := &columns.Sample{Keyed: true, Opcodes: true}
	for _, line := range records {
		sample.Rows = append(sample.Rows, nil)
		_ = readEPD(line, sample.Set) // the fault is reported when the line is read
	}
	return sample
}

// readEPD passes on the FEN, and then each opcode with its operand.
func readEPD(line string, set func(name, text string)) *pgn.Fault {
	var prefix string
	if i := strings.IndexAny(line, "/ \t\"'"); i >= 0 && (line[i] != '/' || strings.HasPrefix(line, "1/2-")) {
		// Something stands before the FEN: a quote, a number, "position fen".
		if at := columns.Placement.FindStringIndex(line); at != nil {
			prefix, line = strings.Trim(line[:at[0]], " \t\"'[]:"), strings.TrimSuffix(line[at[0]:], `"`)
		}
	}
	fen, rest := cutFEN(line, 0)
	set("fen", fen)
	if (numeric.MatchString(prefix) || prefix != "" && columns.IsLabel(prefix)) && !strings.HasSuffix(prefix, ".") {
		set(columns.Prefix, prefix)
	}
	if !strings.Contains(fen, " ") {
		return nil // that is no FEN, which is the better thing to report
	}
	for operation := range operations(rest) {
		for operation != "" {
			var opcode, operand string
			opcode, operand, operation = cutOperation(operation)
			if opcode == "" || opcode[0] < 'a' || opcode[0] > 'z' || opcode == "moves" {
				return formats.Faultf(pgn.Unreadable, "%.30q after the FEN is not an EPD operation", strings.TrimSpace(opcode+" "+operand))
			}
			if operand == "" && columns.IsLabel(opcode) && len(opcode) != 2 {
				opcode, operand = "suffix", opcode
			}
			set(opcode, strings.Trim(operand, " \t\"“”"))
		}
	}
	return nil
}

// operations yields what stands between the semicolons of an EPD record.
func operations(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start, quoted := 0, false
		for i := 0; i <= len(text); i++ {
			switch {
			case i == len(text) || text[i] == ';' && !quoted:
				if !yield(strings.TrimSpace(text[start:i])) {
					return
				}
				start = i + 1
			case text[i] == '\\' && quoted && i+1 < len(text):
				i++
			case text[i] == '"':
				quoted = !quoted
			}
		}
	}
}

var (
	// Tools also write "cdb eval: 35", "score:35" and "pgn=0.5".
	keyAndValue = regexp.MustCompile(`^([A-Za-z][\w ]*?)(?::\s*|=)`)
	// An operation may lack its semicolon. c1 to c8 are left out, as they are moves too.
	nextOperation = regexp.MustCompile(`\s((ac[dns]|[abdps]m|ce|pv|id|c[09]|hmvc|fmvn)\s|[A-Za-z]\w*[=:][-+\d])`)
)

// cutOperation returns the first operation of a text without semicolons.
func cutOperation(text string) (opcode, operand, rest string) {
	end := strings.IndexAny(text+" ", " \t\"")
	opcode, operand = strings.ToLower(text[:end]), strings.TrimSpace(text[end:])
	isComment := opcode == "id" || len(opcode) == 2 && opcode[0] == 'c' && opcode[1]-'0' < 10
	if isComment || strings.HasPrefix(operand, `"`) {
		return opcode, operand, ""
	}
	if strings.ContainsAny(text, ":=") {
		if key := keyAndValue.FindStringSubmatch(text); key != nil && (len(key[1]) <= end || strings.HasSuffix(key[0], " ")) {
			opcode, operand = strings.ToLower(key[1]), text[len(key[0]):]
		}
	}
	if strings.ContainsAny(operand, " \t") {
		if next := nextOperation.FindStringIndex(operand); next != nil {
			return opcode, operand[:next[0]], operand[next[0]+1:]
		}
	}
	return opcode, operand, ""
}
