package uci

import (
	"fmt"
	"slices"
	"strings"
)

// An engine that gives up may say why in several lines: Stockfish takes five
// for a missing network, and the last alone tells nothing.
const (
	maxRemarks     = 5
	maxRemarkRunes = 200
)

// remarkOf returns the text of an "info string" or error line, or "" for any other.
func remarkOf(words []string) string {
	const errorWord = "error"
	switch first := words[0]; {
	case first == "info" && len(words) > 2 && words[1] == "string":
		words = words[2:]
	case !strings.EqualFold(first[:min(len(first), len(errorWord))], errorWord):
		return ""
	}
	return fmt.Sprintf("%.*s", maxRemarkRunes, strings.Join(words, " "))
}

// noteRemark keeps the last remarks of the latest exchange that had any.
func (x *exchange) noteRemark(text string) {
	if text == "" || slices.Contains(x.remarks, text) {
		return
	}
	x.remarks = append(x.remarks[max(len(x.remarks)+1-maxRemarks, 0):], text)
	x.link.remarks = x.remarks
}
