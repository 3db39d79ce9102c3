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
	rfpMaxDepth       = 7
	rfpMargin         = 15
	rfpMarginPerDepth = 70

	// Null move pruning (NMP).
	nmpMinDepth         = 3
	nmpReduction        = 4
	nmpDepthDivisor     = 3
	nmpLeadDivisor      = 200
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
	lmpBaseMoves             = 4
	futilityMargin           = 90
	futilityMarginPerDepth   = 90
	seeCaptureMarginPerDepth = 100
	seeQuietMarginPerDepth   = 60
	historyPruningPerDepth   = 2500

	// Late move reductions (LMR): lmrBase + ln(depth) × ln(moves tried) / lmrDivisor.
	lmrMinDepth       = 3
	lmrBase           = 0.8
	lmrDivisor        = 2.4
	lmrHistoryDivisor = maxHistory * 3 / 4

	// The history bonus of a beta cutoff.
	historyBonusPerDepth = 160
	historyBonusOffset   = 100
	historyMaxBonus      = 1400

	// Move ordering.
	checkBonus            = maxHistory / 2
	threatBonus           = 6000 // for a move out of the attack of a lesser piece, and against a move into one
	captureHistoryDivisor = 4

	// Correction history: the most that each table adds, and how slowly it learns.
	pawnCorrection    = 90
	pieceCorrection   = 60
	correctionDivisor = 6

	// The soft limit of time is this percentage, less the best move's share of the nodes.
	timeShareBase = 170

	// Quiescence.
	quiescenceMaxMoves       = 4
	quiescenceFutilityMargin = 180

	// Fifty-move scaling: at a halfmove clock of 100, half of an advantage up to this size is gone.
	fiftyMoveFade = 400
)
