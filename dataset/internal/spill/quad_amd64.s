//go:build !noasm

#include "textflag.h"

// func extract(dst, src *quad, mask uint64)
TEXT ·extract(SB), NOSPLIT, $0-24
	CMPB ·hasBMI2(SB), $0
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

// func deposit(dst, src *quad, mask uint64)
TEXT ·deposit(SB), NOSPLIT, $0-24
	CMPB ·hasBMI2(SB), $0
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
