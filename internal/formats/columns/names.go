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
	movesName    = regexp.MustCompile(`^(san|uci|pgn|game)?(moves|movetext|movelist)(san|uci)?$|^(an|mainline(moves)?|transcript|notation|movesmove)$`)
	// The fields of a list of searches, as in Lichess's evals.pvs.cp.
	searchField = regexp.MustCompile(`^(?i:(evals|evaluations|analysis|searches|pvs|lines)\.)+`)
	// endingName is that of a column which may say how a game ended.
	endingName = regexp.MustCompile(`status|^end|ending|termin|reason|outcome|result|finish|draw`)
	moverName  = regexp.MustCompile(`stm|mover|relative|sidetomove`)
	pawnsName  = regexp.MustCompile(`(^|[^i])pawns`)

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
		is(`^k?nodes$`, nodesRole),
		is(`^(mover|active)?(clock|clk|timeleft|timeremaining|remainingtime|secondsleft)(s|sec|secs|seconds)?$`, clockRole),
	}
	opcodes = []convention{
		is(`^ce$`, evalRole), is(`^dm$`, mateRole), is(`^c9$`, resultRole), is(`^c[0-8]$`, resultRole),
		is(`^bm$`, bestRole), is(`^sm$`, moveRole), is(`^hmvc$`, halfMovesRole), is(`^fmvn$`, numberRole),
	}
	gameNames = []convention{
		is(`^(tags|headers)?(game)?result$`, resultRole),
		is(`^(winner|outcome)$`, resultRole),
		is(`^(victory)?status$`, statusRole),
		is(`^(playerswhite|white)(result|outcome|score|points)$|^(result|score)white$`, resultRole),
		is(`^(moves)?(evals?|evaluations?|scores?|cps?|centipawns)`+qualifiers+`$`, evalsRole),
		is(`^(moves)?mates?$`, matesRole),
		is(`^(clocks|moves(clock|clk))$`, clocksRole),
	}

	// harmlessName and harmlessWord are the names, and the last or first words of names, of
	// columns that are known to be no labels.
	harmlessName = regexp.MustCompile(`^(unnamed\d*|n|indexlevel\d+|stm|sidetomove|tomove|d\d+|ac[dns]|rc|perft\d*|nbplays|moveno|movenum)$|` +
		`(id|idx|index|count|number|depth|nodes|elo|moves|ply|plies|clock|clocks|times?|rating|ratingdiff|deviation|colou?r|hash)$`)
	harmlessWord = regexp.MustCompile(`(^|_)(n|no|nr|num|row|year|month|day|nps|ms|sec|seconds|multipv|rank|turns?|side|phase|popularity|len|length|date|round|` +
		`flags|ply|plies|weight|material|pieces|elo|rating|time|clock|key|crc|seed|fold|split|bucket|visits|legal|castling|king|player|active|is|has|in)($|_)`)
	wordBreak = regexp.MustCompile(`([a-z])([A-Z])|[ .-]`)
)

func isHarmless(name string) bool {
	plain := plainName(name)
	if labelWord.MatchString(plain) {
		return harmlessName.MatchString(plain)
	}
	return harmlessName.MatchString(plain) || harmlessWord.MatchString(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2")))
}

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
