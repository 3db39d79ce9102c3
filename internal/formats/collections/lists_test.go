package collections

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const renamedGames = `[Event "Café"]
[Site "A"]
[Date "2020.01.02"]
[White "a@b"]
[Black "Player B"]
*

[Event "Other"]
[White "Player C"]
[Black  "Player B"]
*
`

func TestFixupsAsEditorsSaveThem(t *testing.T) {
	const text = "2020 Café@A \n\n@#1999 Caf@#B\na@b\nPlayer, A\na@b\nNot Used\nPlayer B\na@b\n"
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for name, saved := range map[string]string{
		"plain":       text,
		"no last end": strings.TrimSpace(text),
		"Notepad":     bom + windows,
		"DOS":         windows + "\x1a",
		"old Mac":     strings.ReplaceAll(text, "\n", "\r"),
		"UTF-16":      must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)),
	} {
		var log strings.Builder
		got := convert(t, whole(renamedGames), Options{Fixups: must(ReadFixups(writeFile(t, saved))), OnlyFixed: true, FixupLog: &log})
		check(t, name, got, `2020-01-02 Caf@$, B # 2020-01-02 000 Player-a@$b@H[Event "Caf@$"]@H[Site "B"]@H[Date "2020.01.02"]@H[White "Player, A"]@H[Black "a@$b"]@M*`+"\n")
		check(t, name, log.String(), `Name changes; a@b - Player B - Caf@, B, 2020-01-02
        ->    Player, A - a@b - Caf@, B, 2020-01-02
Name change; Player C - Player B - Other, , 0000-00-00
       ->    Player C - a@b - Other, , 0000-00-00
`)
	}
}

func TestWrongLinesAreNamed(t *testing.T) {
	names := func(err error, place string) bool {
		return err != nil && strings.Contains(err.Error(), "file.txt"+place)
	}
	for _, line := range []string{"202 A@B", "2020 A", " 2020 A@B", "2020A@B", "@@2020 A@B", "@#2020 A@B", "@"} {
		if _, err := ReadList(writeFile(t, "2020 A@B\r\n\r\n"+line)); !names(err, ":3: ") {
			t.Errorf("list with %q: got %v", line, err)
		}
	}
	for text, place := range map[string]string{"A\n\n2020 A@B": ":3: ", "2020 A@B\nA": ":2: ", "A\nB\n\nC\n": ":4: "} {
		if _, err := ReadFixups(writeFile(t, text)); !names(err, place) {
			t.Errorf("fixups %q: got %v", text, err)
		}
	}
}

func TestEmptyWhitelistKeepsNothing(t *testing.T) {
	check(t, "games", convert(t, whole(renamedGames), Options{Keep: must(ReadList(writeFile(t, "\n")))}), "")
}

func FuzzListLine(f *testing.F) {
	for _, line := range []string{"2020 A@B@C", "@!2020 #|@!B", "0000 @"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if first, ok := parseTournament(line); ok {
			again, _ := parseTournament(first.String())
			check(t, line, string(again.appendKey(nil)), string(first.appendKey(nil)))
		}
	})
}
