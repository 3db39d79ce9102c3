package columns

import (
	"regexp"
	"strings"
)

// A convention gives a role to the names that match. They are compared in lower
// case, with only their letters and digits. An earlier one wins its role.
type convention struct {
	name *regexp.Regexp
	role role
}

func is(pattern string, r role) convention { return convention{regexp.MustCompile(pattern), r} }

// A label's name may say its unit and its side, as eval_pawns and stm_result do.
const qualifiers = `(cp|centipawns|pawns|in|for|white|whitepov|stm|stmpov|mover|relative|sidetomove)*`

var (
	fenName      = regexp.MustCompile(`fen|epd|^(pos|position|board)$`)
	plainFENName = regexp.MustCompile(`^(fens?|epd|pos|position|board)$`)
	startName    = regexp.MustCompile(`^((start|starting|initial)(fen|pos|position|setup)|fenstart)$`)
	pgnName      = regexp.MustCompile(`^(game)?pgn(text)?$`)
	movesName    = regexp.MustCompile(`^(san|uci|pgn|game)?(moves|movetext|movelist)(san|uci)?$|^(an|mainline(moves)?|transcript)$`)
	moverName    = regexp.MustCompile(`stm|mover|relative|sidetomove`)
	pawnsName    = regexp.MustCompile(`(^|[^i])pawns`)

	positionNames = []convention{
		is(`^(eval|evaluation|evals|cp|ce|centipawns?|(eval|score)(cp|pawns))$`, evalRole),
		is(`^`+qualifiers+`(game)?(result|outcome|winner|wdl)`+qualifiers+`$`, resultRole),
		is(`^(scores?|value|label|target|y)$`, eitherRole),
		is(`^(eval|score)?mate(in)?$`, mateRole),
		is(`(eval|evaluation|score|cp|centipawns)`+qualifiers+`$`, evalRole),
		is(`^((eval|evaluation|score)?(type|kind)|(is)?mate)$`, isMateRole),
		is(`^(best|bestmove|bm|pv|line)(uci|san)?$`, bestRole),
		is(`^(move|sm|played|moveplayed|playedmove|nextmove)(uci|san)?$`, moveRole),
		is(`^moves$`, solutionRole),
		is(`^rating$`, ratingRole),
		is(`^themes$`, themesRole),
		is(`^game(id|no|num|number|index|idx|url)?$`, gameRole),
		is(`^depth$`, depthRole),
	}
	opcodes = []convention{
		is(`^ce$`, evalRole), is(`^dm$`, mateRole), is(`^c9$`, resultRole), is(`^c[0-8]$`, resultRole),
		is(`^bm$`, bestRole), is(`^sm$`, moveRole), is(`^hmvc$`, clockRole), is(`^fmvn$`, numberRole),
	}
	gameNames = []convention{
		is(`^(tags|headers)?(game)?result$`, resultRole),
		is(`^(winner|outcome)$`, resultRole),
		is(`^(victory)?status$`, statusRole),
		is(`^evals$`, evalsRole),
		is(`^clocks$`, clocksRole),
	}

	// harmless are the names of numbers that are known to be no labels.
	harmless = regexp.MustCompile(`^(|unnamed\d*|(puzzle|row|position|pos)?id|n|no|nr|row|idx|index|indexlevel\d+|count|year|` +
		`(sel)?depth|k?nodes|nps|time(ms)?|multipv|rank|plys?|plies|turn|side|colou?r|stm|phase|moves|(half|full)?move(no|num|number|clock)|` +
		`(white|black)?(elo|rating|clock)(diff|deviation)?|popularity|nbplays|len|length|date|round|` +
		`d\d+|ac[dns]|rc|perft\d*)$`)
)

func isAlphanumeric(c rune) bool {
	return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c >= '0' && c <= '9'
}

func plainName(name string) string {
	return strings.Map(func(c rune) rune {
		if isAlphanumeric(c) {
			return c
		}
		return -1
	}, strings.ToLower(name))
}

// IsHeader tells the header of a table of positions from a title above it. fen
// is the column in which the rows have theirs.
func IsHeader(names []string, fen int) bool {
	if fen < 0 || fen >= len(names) || len(names) < 2 {
		return false
	}
	for _, name := range names {
		for _, known := range positionNames {
			if known.name.MatchString(plainName(name)) {
				return true
			}
		}
	}
	return fenName.MatchString(plainName(names[fen])) && !strings.Contains(names[fen], " ")
}

// NamesGames reports whether a header is known for a column of whole games.
func NamesGames(name string) bool {
	return pgnName.MatchString(plainName(name)) || movesName.MatchString(plainName(name))
}
