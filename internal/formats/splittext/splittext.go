// Package splittext words a dataset's splitting, for its card, the audit and messages.
package splittext

import "github.com/chessmill/chessmill/dataset"

// Rule says in words how the games were dealt, such as "by player".
func Rule(s dataset.Splitting) string {
	rule := "by a hash of their moves"
	if s.SplitBy == "player" {
		rule = "by player"
	}
	if s.ValSince != "" {
		rule += ", with val from " + s.ValSince + " on"
	}
	if s.TestSince != "" {
		rule += ", with test from " + s.TestSince + " on"
	}
	return rule
}
