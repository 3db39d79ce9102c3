// Package repotest holds the tests of the repository as a whole: its exported
// API, its layering, its manual and its releases.
package repotest
