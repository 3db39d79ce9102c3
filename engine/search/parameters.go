package search

// The search's margins and thresholds. Values are centipawns and depths are
// half-moves. A change to any of them changes the node counts.
const (
	// Aspiration windows. The window doubles after each failure.
	aspirationMinDepth = 4
	aspirationWindow   = 24

	// The transposition table (TT).
	ttCutoffMaxHalfmoves = 90 // the hash ignores the halfmove clock, so from here on a stored value may be wrong
	ttReplaceSlack       = 3  // the depth that a newer entry may lack and still replace an older one

	// Reverse futility pruning (RFP).
	rfpMaxDepth       = 8
	rfpMargin         = 15
	rfpMarginPerDepth = 62

	// Null move pruning (NMP).
	nmpMinDepth         = 3
	nmpReduction        = 4
	nmpDepthDivisor     = 3
	nmpLeadDivisor      = 170
	nmpMaxLeadReduction = 3

	// Singular extensions.
	singularMinDepth       = 6
	singularDepthSlack     = 3 // the depth that the TT's entry may lack
	singularMarginPerDepth = 2
	doubleExtensionMargin  = 20

	// Internal iterative reduction (IIR).
	iirMinDepth = 4

	// Pruning of moves: late move pruning (LMP), futility, and static exchange evaluation (SEE).
	movePruningMaxDepth      = 8
	lmpBaseMoves             = 3
	futilityMargin           = 75
	futilityMarginPerDepth   = 60
	seeCaptureMarginPerDepth = 90
	seeQuietMargin           = 15 // times d × (d + 2), for the reduced depth d
	historyPruningPerDepth   = 2600

	// Late move reductions (LMR), in hundredths of a half-move: lmrBase + lmrFactor × ln(depth) × ln(moves tried).
	lmrMinDepth       = 2
	lmrBase           = 65
	lmrFactor         = 40
	lmrCutNode        = 140
	lmrNotImproving   = 70
	lmrManyCutoffs    = 70  // if more than two of the node's children have failed high
	lmrMaxCorrection  = 100 // taken off: one for each centipawn of correction history, up to this
	lmrHistoryDivisor = 50

	// After a reduced search has beaten alpha, the next is deeper or shallower by its lead over the best value.
	deeperMargin         = 30
	deeperMarginPerDepth = 3
	shallowerMargin      = 6

	// The history bonus of a beta cutoff, and the malus of the moves before it.
	historyBonusPerDepth = 300
	historyBonusOffset   = 190
	historyMaxBonus      = 1800
	historyMalusPercent  = 115
	failLowMargin        = 60 // below the static value, for a larger bonus to the move before

	// Move ordering.
	checkBonus            = maxHistory / 2
	threatBonus           = 6000 // for a move out of the attack of a lesser piece, and against a move into one
	captureHistoryDivisor = 4

	// Correction history: the most that each table adds, and how slowly it learns.
	pawnCorrection    = 90
	pieceCorrection   = 60
	correctionDivisor = 6

	// Time. The soft limit is a share of the clock and of the increment, times three percentages:
	// one by the best move's stability, timeShareBase less its share of the nodes, and one by the score's fall.
	timeHorizon          = 30 // moves
	timeIncrementPercent = 60
	timeShareBase        = 165
	timePerCentipawn     = 2
	timeMinPercent       = 85
	timeMaxPercent       = 160

	// Quiescence.
	quiescenceMaxMoves       = 2
	quiescenceFutilityMargin = 180

	// Fifty-move scaling: at a halfmove clock of 100, half of an advantage up to this size is gone.
	fiftyMoveFade = 400
)
