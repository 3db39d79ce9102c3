package collections

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// randomGames makes games that often agree in everything or nearly so.
func randomGames(seed uint64, n int) string {
	r := rand.New(rand.NewPCG(seed, 0))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	var text strings.Builder
	for range n / 5 {
		date := pick("?", fmt.Sprintf("%s.%02d.0%d", pick("2019", "2020", "????"), r.IntN(15), r.IntN(3)), fmt.Sprintf("2020.%02d.01", r.IntN(15)))
		event, site := pick("Cup", "Cup #", "Cup 2", fmt.Sprint("Open ", r.IntN(30))), pick("A", "A !", "")
		for range 5 {
			fmt.Fprintf(&text, "[Event %q]\n[Site %q]\n[Date %q]\n[Round %q]\n[White %q]\n\n%s%s *\n\n", event, site, date,
				pick("1", "1", "1.2", "1001"), pick("Z", "Y, A", "Y, Bo"), pick("", "{a} ", "{b} ", "{note} "), pick("e4 e5 Qh5+", "e4 e5 Nf3 d6", "E4 e5 Nf3 d6"))
		}
	}
	return text.String()
}

var prefixParts = regexp.MustCompile(`^.{10} (.*?) # (.{10}) (\S+) (.*)`)

// plainOrder follows the description of the format step by step, on whole
// lines in the order of the input. It also returns the log of copies.
func plainOrder(unsorted string, opts Options) (lines, log string) {
	type game struct{ start, name, date, round, rank, rest string }
	var games []*game
	for line := range strings.Lines(unsorted) {
		m := prefixParts.FindStringSubmatch(line)
		games = append(games, &game{m[2], m[1], m[2], m[3], fmt.Sprintf("%09d ", len(games)), m[4] + "\n"})
	}
	text := func(g *game, rank string) string {
		return g.start + " " + g.name + " # " + g.date + " " + g.round + " " + rank + g.rest
	}
	sort := func() {
		slices.SortFunc(games, func(a, b *game) int { return strings.Compare(text(a, a.rank), text(b, b.rank)) })
	}
	month := func(date string) int {
		var y, m int
		must(fmt.Sscanf(date, "%d-%d", &y, &m))
		return 12*y + min(max(m, 1), 12)
	}
	sort()
	latest := map[string]*game{}
	for _, g := range games {
		g.start = strings.Replace(g.date, "-00-00", "-01-01", 1)
		if last := latest[g.name]; last != nil && month(g.date)-month(last.date) <= 1 && month(g.date)-month(last.start) <= 6 {
			g.start = last.start
		}
		latest[g.name] = g
	}
	sort()
	if opts.Reverse {
		slices.Reverse(games)
	}

	groups := map[string][]string{}
	var order []string
	comments := regexp.MustCompile(`\{.*\} `)
	for _, g := range games {
		line := text(g, "")
		key := line
		prefix, _, _ := strings.Cut(line, "@H")
		_, moves, _ := strings.Cut(line, "@M")
		moves = strings.TrimSuffix(comments.ReplaceAllString(moves, ""), " *\n")
		if opts.SameMoves && len(moves) > 10 {
			key = prefix + strings.ToLower(moves)
		}
		if groups[key] == nil {
			order = append(order, key)
		}
		groups[key] = append(groups[key], line)
	}
	var out, copies strings.Builder
	for _, key := range order {
		best := slices.MaxFunc(groups[key], func(a, b string) int { return len(a) - len(b) })
		out.WriteString(best)
		marks := map[string]string{}
		for _, line := range groups[key] {
			marks[line] = "DISCARD "
		}
		marks[best] = "KEEP "
		if len(marks) > 1 {
			for _, line := range slices.Sorted(maps.Keys(marks)) {
				copies.WriteString(strings.Replace(line, whiteTag, whiteTag+marks[line], 1))
			}
		}
	}
	return out.String(), copies.String()
}

func TestOrderAgreesWithPlainSteps(t *testing.T) {
	for seed, opts := range []Options{{}, {Reverse: true}, {SameMoves: true}, {SameMoves: true, Reverse: true}} {
		games := randomGames(uint64(seed), 2500)
		want, wantLog := plainOrder(convert(t, whole(games), Options{Unsorted: true, Reverse: opts.Reverse}), opts)
		if opts.SameMoves && wantLog == "" {
			t.Fatal("the games hold no copies")
		}
		for _, in := range []Input{whole(games), inPieces(t, games, 1000)} {
			var log strings.Builder
			opts.CopyLog = &log
			check(t, fmt.Sprint("lines, seed ", seed), convert(t, in, opts), want)
			check(t, fmt.Sprint("log, seed ", seed), log.String(), wantLog)
		}
	}
}
