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

const winningSide = `^win(ner|ning)?(colou?r|side)$`

var (
	fenName      = regexp.MustCompile(`fen|epd|^(pos|position|board)$`)
	plainFENName = regexp.MustCompile(`^(fens?|epd|pos|position|board)$`)
	startName    = regexp.MustCompile(`^((start|starting|initial)(fen|pos|position|setup)|fenstart)$`)
	evalName     = regexp.MustCompile(`^(eval|evaluation|evals|cp|ce|centipawns?|(eval|evaluation|score)(cp|pawns|value))$`)
	pgnName      = regexp.MustCompile(`^(game)?pgn(text)?$`)
	movesName    = regexp.MustCompile(`^(san|uci|pgn|game)?(moves|movetext|movelist)(san|uci)?$|^(an|mainline(moves)?|transcript|notation|movesmove)$`)
	// The fields of a list of searches, as in Lichess's evals.pvs.cp.
	searchField = regexp.MustCompile(`^(?i:(evals|evaluations|analysis|searches|pvs|lines)\.)+`)
	// endingName is that of a column which may say how a game ended.
	endingName = regexp.MustCompile(`status|^end|ending|termin|reason|outcome|result|finish|draw`)
	moverName  = regexp.MustCompile(`stm|mover|relative|sidetomove`)
	pawnsName  = regexp.MustCompile(`(^|[^i])pawns`)
	// otherScore is the name of a score that is not this position's, or not for White or the mover.
	otherScore = regexp.MustCompile(`prev|last|before|after|next|final|black|oppo|second`)
	// sideName is that of a column which gives the colour of the player whose games these are.
	sideName = regexp.MustCompile(`^(my|our|player|user|engine|bot)?(colou?r|side)$|^play(ed|ing)as$`)

	positionNames = []convention{
		{evalName, evalRole},
		is(`^`+qualifiers+`(game|final)?(result|outcome|winner|wdl)`+qualifiers+`$|`+winningSide, resultRole),
		is(`^(scores?|value|label|target|y|(white|game|final)score)$`, eitherRole),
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
		is(`^(winner|outcome)$|`+winningSide, resultRole),
		is(`^(victory)?status$`, statusRole),
		is(`^(playerswhite|white)(result|outcome|score|points)$|^(result|score)white$`, resultRole),
		is(`^(moves)?(evals?|evaluations?|scores?|cps?|centipawns)`+qualifiers+`$`, evalsRole),
		is(`^value$`, evalsRole), is(`^type$`, isMateRole), // only as fields of a list of scores
		is(`^(moves)?mates?$`, matesRole),
		is(`^(clocks|moves(clock|clk))$`, clocksRole),
	}

	// harmlessName and harmlessWord are the names, and the last or first words of names, of
	// columns that are known to be no labels.
	harmlessName = regexp.MustCompile(`^(unnamed\d*|n|indexlevel\d+|stm|sidetomove|tomove|d\d+|ac[dns]|rc|perft\d*|nbplays|moveno|movenum)$|` +
		`(id|idx|index|count|number|depth|nodes|elo|moves|ply|plies|clock|clocks|times?|rating|ratingdiff|deviation|colou?r|hash)$`)
	harmlessWord = regexp.MustCompile(`(^|_)(n|no|nr|num|row|year|month|day|nps|ms|sec|seconds|multipv|rank|turns?|side|phase|popularity|len|length|date|round|` +
		`flags|ply|plies|weight|material|pieces|elo|rating|time|clock|key|crc|seed|fold|split|bucket|visits|legal|castling|king|player|active|is|has|in|` +
		`freq|frequency|games|occurrences|difficulty|level|chapter|page|check|capture|(full|half)move|rule50|fifty|(im)?balance|total|size|version)($|_)`)
	// harmlessScore is a word which makes a score a difference of two, or one term of an evaluation.
	harmlessScore = regexp.MustCompile(`(^|_)(loss|diff|delta|change|drop|gain|swing|error|mobility|safety|complexity|accuracy|confidence)($|_)`)
	// winWord is in the names of flags and counts of wins, such as white_won.
	winWord   = regexp.MustCompile(`(^|_)(wins?|won)$`)
	mateWord  = regexp.MustCompile(`(^|_)mate($|_)`)
	wordBreak = regexp.MustCompile(`([a-z])([A-Z])|[ .-]`)
)

func isHarmless(name string) bool {
	plain, words := plainName(name), snakeCase(name)
	if resultWord.MatchString(plain) || winWord.MatchString(words) || mateWord.MatchString(words) {
		return false
	}
	return harmlessName.MatchString(plain) || harmlessScore.MatchString(words) || !labelWord.MatchString(plain) && harmlessWord.MatchString(words)
}

func isOtherScore(c *column) bool {
	return otherScore.MatchString(c.key) || harmlessScore.MatchString(snakeCase(c.name))
}

func snakeCase(name string) string {
	return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2"))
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
