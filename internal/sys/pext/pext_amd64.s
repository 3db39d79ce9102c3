//go:build !noasm

#include "textflag.h"

// func Extract(dst, src *[4]uint64, mask uint64)
TEXT ·Extract(SB), NOSPLIT, $0-24
	CMPB ·Fast(SB), $0
	JEQ  portable
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ mask+16(FP), DX
	MOVQ 0(SI), AX
	PEXTQ DX, AX, AX
	MOVQ AX, 0(DI)
	MOVQ 8(SI), AX
	PEXTQ DX, AX, AX
	MOVQ AX, 8(DI)
	MOVQ 16(SI), AX
	PEXTQ DX, AX, AX
	MOVQ AX, 16(DI)
	MOVQ 24(SI), AX
	PEXTQ DX, AX, AX
	MOVQ AX, 24(DI)
	RET

portable:
	JMP ·portableExtract(SB)

// func Deposit(dst, src *[4]uint64, mask uint64)
TEXT ·Deposit(SB), NOSPLIT, $0-24
	CMPB ·Fast(SB), $0
	JEQ  portable
	MOVQ dst+0(FP), DI
	MOVQ src+8(FP), SI
	MOVQ mask+16(FP), DX
	MOVQ 0(SI), AX
	PDEPQ DX, AX, AX
	MOVQ AX, 0(DI)
	MOVQ 8(SI), AX
	PDEPQ DX, AX, AX
	MOVQ AX, 8(DI)
	MOVQ 16(SI), AX
	PDEPQ DX, AX, AX
	MOVQ AX, 16(DI)
	MOVQ 24(SI), AX
	PDEPQ DX, AX, AX
	MOVQ AX, 24(DI)
	RET

portable:
	JMP ·portableDeposit(SB)
