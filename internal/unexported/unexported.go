// Package unexported lets chessmill's packages share functions that would be
// promised for good if they were exported.
//
// The package that a variable names sets it in init. Its user asserts the type
// once, in a variable of its own, so a mismatch stops every test at its start.
package unexported

var ()
