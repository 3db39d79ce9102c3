package solve

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/board"
	"github.com/chessmill/chessmill/internal/dev/fixture"
	"github.com/chessmill/chessmill/internal/dev/testenv"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
	"github.com/chessmill/chessmill/pgn"
)

func problem(t *testing.T, fen, line, url string, themes ...string) Problem {
	p := Problem{Themes: themes, URL: url, Origin: testenv.Markup, Notes: []string{"Note " + testenv.Markup}}
	position, err := board.ParseFEN(fen)
	fixture.Check(t, err)
	p.Start = position
	for san := range strings.FieldsSeq(line) {
		m, err := position.ParseSAN([]byte(san))
		fixture.Check(t, err)
		p.Line = append(p.Line, m)
		position.Play(m)
	}
	return p
}

func TestSolvingInABrowser(t *testing.T) {
	page := Page{Title: "Chess puzzles"}
	page.Add(problem(t, "4r1k1/p3rppp/1p6/8/2Q5/8/PP3PPP/3R2K1 b - - 0 25", "Re1+ Rxe1 Rxe1+", "https://example.org/game", "backRankMate"))
	page.Add(problem(t, "6k1/5ppp/8/8/8/8/8/R3R1K1 w - - 0 1", "Ra8#", "javascript:alert(1)", "backRankMate", "mateIn1"))
	page.Add(problem(t, "8/2q1P1k1/8/8/8/8/P7/K7 w - - 0 1", "e8=N+ Kf7 Nxc7", "", "fork"))
	path := filepath.Join(t.TempDir(), "page.html")
	fixture.Check(t, atomicfile.Write(path, page.Write))

	tab := testenv.OpenTab(t, path)
	square := func(name string) string { return "[data-square=" + name + "]" }
	holds := func(name, man string) string {
		return fmt.Sprintf("document.querySelector('%s').ariaLabel === '%s %s'", square(name), name, man)
	}
	reads := func(selector, want string) {
		t.Helper()
		if got := tab.Text(selector); !strings.Contains(got, want) {
			t.Fatalf("%s reads %q, want %q", selector, got, want)
		}
	}
	is := func(expression, want string) {
		t.Helper()
		if got := tab.Eval(expression); got != want {
			t.Errorf("%s is %s, want %s", expression, got, want)
		}
	}
	const marked = "[...document.querySelectorAll('.hinted')].map(s => s.dataset.square).join()"

	// Black is at the bottom, and nothing is given away.
	_, first := tab.Centre(square("a1"))
	if _, eighth := tab.Centre(square("a8")); eighth < first || strings.Contains(tab.Text("body"), "Re1") {
		t.Errorf("White is at the bottom, or the answer shows:\n%s", tab.Text("body"))
	}
	reads("#origin", testenv.Markup)
	is("link.href", "https://example.org/game")
	is(marked, "")

	// A wrong move is taken back, and an illegal one is not made.
	tab.Drag(square("h7"), square("h4"))
	reads("#status", "Find the best move")
	tab.Drag(square("h7"), square("h6"))
	reads("#status", "not it")
	tab.Await(holds("h7", "black pawn"))
	tab.Click("#hint")
	is(marked, "e7")

	// The defender answers a right one.
	tab.Click(square("e7"))
	tab.Screenshot("desktop")
	tab.Click(square("e1"))
	tab.Await(holds("e1", "white rook"))
	reads("#score", "0 of 3")
	tab.Drag(square("e8"), square("e1"))
	reads("#status", "Solved")
	reads("#answer", "25... Re1+ 26. Rxe1 Rxe1+")
	reads("#answer", "Note "+testenv.Markup)

	// A reload keeps the place, and a visit without one begins at the first that is not solved.
	tab.Resize(390, 700)
	tab.Load()
	reads("#task", "1. Black to move")
	reads("#score", "1 of 3")
	tab.Eval("history.replaceState(null, '', location.pathname)")
	tab.Load()
	reads("#task", "2. White to move")

	// The mate in one comes last. Any mate counts.
	tab.Tap("#next")
	is("location.hash", "#3")
	is("link.hidden", "true")
	tab.CheckFit()
	tab.Tap(square("e1"))
	tab.Tap(square("e1"))
	is("document.querySelectorAll('.chosen').length", "0")
	tab.Tap(square("e1"))
	tab.Scroll(square("e8"))
	reads("#status", "Find the best move")
	tab.Await(holds("e1", "white rook"))
	tab.Click(square("e8"))
	reads("#status", "Solved")
	tab.Screenshot("phone")
	for _, landscape := range []bool{false, true} {
		if pages := bytes.Count(tab.Print(fmt.Sprint("print-", landscape), landscape), []byte("/Type /Page\n")); pages != 2 {
			t.Errorf("printed, it has %d pages, want one of diagrams and one of solutions", pages)
		}
	}
	tab.Click("#previous")
	reads("#task", "2. White")

	// Held sideways, a phone shows the whole board.
	tab.Resize(844, 390)
	is("board.getBoundingClientRect().height <= innerHeight", "true")
	tab.CheckFit()
	tab.Screenshot("sideways")
	tab.Resize(390, 700)

	// The address keeps the theme. Giving up shows the line.
	tab.Eval("theme.value = 'fork'; theme.dispatchEvent(new Event('change'))")
	tab.Load()
	is("location.hash + ' ' + theme.value", "#2/fork fork")
	is("document.querySelectorAll('figure:not([hidden])').length", "1")
	tab.Tap("#reveal")
	tab.Await("answer.innerText")
	reads("#answer", "1. e8=N+ Kf7 2. Nxc7")

	// The piece of a promotion is part of the move, and of the hint.
	tab.Click("#again")
	tab.Click("#hint")
	tab.Click("#hint")
	reads("#status", "make it a knight")
	for _, try := range [][2]string{{"queen", "not it"}, {"knight", "Right"}} {
		tab.Await("!document.getElementById('hint').disabled")
		tab.Tap(square("e7"))
		tab.Tap(square("e8"))
		tab.Screenshot("promotion")
		tab.Tap("[title=" + try[0] + "]")
		tab.Await(fmt.Sprintf("document.getElementById('status').innerText.includes('%s')", try[1]))
	}

	// A puzzle whose solution was shown does not count.
	tab.Await(holds("f7", "black king"))
	tab.Drag(square("e8"), square("c7"))
	reads("#status", "Solved")
	reads("#score", "0 of 1")
}

func TestAPrintedDiagramShowsTheLastMove(t *testing.T) {
	p := problem(t, "4k3/3p4/8/4P3/8/8/8/4K3 b - - 0 1", "d5 exd6", "")
	p.Start.Play(p.Line[0])
	last := p.Line[0]
	p.Line = p.Line[1:]
	plain := newCard(1, &p).Diagram
	if p.LastMove = last; len(newCard(1, &p).Diagram) <= len(plain) {
		t.Error("the diagram has no arrow")
	}
}

func TestOriginLeavesOutWhatIsUnknown(t *testing.T) {
	for want, values := range map[string][6]string{
		"":                                       {"?", "?", "?", "?", "????.??.??", "?"},
		"Tal, M. - NN, Riga, 1958":               {"Tal, M.", "", "", "Riga", "1958.??.??", "-"},
		"a - b, Why not?, 2020.03.15, round 2.1": {"a", "b", "Why not?", "https://example.org/1", "2020.03.15", "2.1"},
	} {
		var game pgn.Game
		for i, name := range []string{"White", "Black", "Event", "Site", "Date", "Round"} {
			game.SetTag(name, values[i])
		}
		if got := Origin(&game); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
