package pgntext

import (
	"encoding/binary"
	"math/bits"
)

// These functions test eight bytes at once, so that finding the end of a word costs no
// mispredicted branch. A mask has the top bit set in the first matching byte. Borrows
// may set it in later bytes too.

const (
	ones = 0x0101010101010101
	tops = 0x8080808080808080
)

func load(text []byte, i int) uint64 { return binary.LittleEndian.Uint64(text[i : i+8]) }

func below(x uint64, c byte) uint64 { return (x - ones*uint64(c)) &^ x & tops }
func above(x uint64, c byte) uint64 { return (x + ones*uint64(127-c) | x) & tops }
func equal(x uint64, c byte) uint64 { return below(x^ones*uint64(c), 1) }

func nonLetters(x uint64) uint64 { return below(x|ones*0x20, 'a') | above(x|ones*0x20, 'z') }

// first is the index of the first match, or 8.
func first(mask uint64) int { return bits.TrailingZeros64(mask) >> 3 }
