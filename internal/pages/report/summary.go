package report

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/input"
	"github.com/chessmill/chessmill/train/evaluate"
)

// A summary opens a report: what came of the work, which file to use, and what to type next.
type summary struct {
	Good         bool
	Lead, Detail string
	Use          string
	Next         []step
}

type step struct{ Purpose, Command string }

// errorDefinition explains the one headline figure.
const errorDefinition = "The error is the mean squared gap between an expected score, from 0 to 1, and the blend of result and eval " +
	"that the network was trained towards. Lower is better, and the yardstick is a fit to the material on the board."

// learning returns the summary of a network, with Lead and Detail. A move head is judged by its moves.
func learning(subject string, change *evaluate.Change, moves *evaluate.MoveFigures, verdicts []evaluate.Verdict) summary {
	s := summary{Lead: "It is not clear whether " + subject + " has learnt more than a count of material knows."}
	switch foresees := moves != nil && moves.LogLoss != nil; {
	case foresees && moves.Verdict("", "").Good || !foresees && change.Better():
		s.Good, s.Lead = true, capitalised(subject)+" has learnt."
	case foresees || change.Worse():
		s.Lead = capitalised(subject) + " has not learnt enough."
	}
	var texts []string
	for _, verdict := range verdicts {
		texts = append(texts, verdict.Text)
	}
	s.Detail = strings.Join(texts, " ")
	return s
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// toPlay returns the steps for a network that has learnt.
func toPlay(checkpoint string) []step {
	return []step{
		{"Play against it", command("play --model", checkpoint)},
		{"Measure its strength", command("match", checkpoint) + " piece-square --nodes 2000"},
	}
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./:+@-]+$`)

// command returns a command line whose paths are fit to publish, and quoted for a shell.
func command(words string, paths ...string) string {
	line := "chessmill " + words
	for _, path := range paths {
		switch path = filepath.ToSlash(input.Stored(path)); {
		case strings.ContainsAny(path, "\"$`\\!"):
			path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
		case !plainWord.MatchString(path):
			path = `"` + path + `"` // which Windows takes too
		}
		line += " " + path
	}
	return line
}
