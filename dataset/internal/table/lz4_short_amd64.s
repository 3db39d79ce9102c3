//go:build !noasm

#include "go_asm.h"
#include "textflag.h"

// func emitShort(dst, src []byte, matches []uint32, from int) (used, written, word int)
TEXT ·emitShort(SB), NOSPLIT, $0-104
	MOVQ dst_base+0(FP), DI
	MOVQ src_base+24(FP), SI
	MOVQ matches_base+48(FP), R9
	MOVQ matches_len+56(FP), R10
	LEAQ -4(R9)(R10*4), R10       // the last match
	MOVQ from+72(FP), R8
	LEAQ ·shortSequences(SB), R11
	XORL BX, BX                   // the matches joined so far
	XORL R12, R12
	JMP  test

loop:
	MOVWLZX 2(R9), CX             // the match's word
	MOVL    CX, DX
	SUBL    R8, DX
	SUBL    BX, DX                // the words of literals
	CMPL    DX, $const_shortLiterals
	JHI     done
	CMPL    BX, $const_shortMatch
	JCC     done
	SHLL    $4, DX
	ADDL    BX, DX
	SHLL    $4, DX
	ADDQ    R11, DX

	MOVWLZX shortSequence_head(DX), AX
	MOVW    AX, (DI)
	MOVWLZX shortSequence_headSize(DX), AX
	MOVOU   (SI)(R8*8), X0
	MOVOU   16(SI)(R8*8), X1
	MOVOU   X0, (DI)(AX*1)
	MOVOU   X1, 16(DI)(AX*1)
	MOVWLZX (R9), R13
	SHLL    $3, R13
	ORL     shortSequence_tail(DX), R13
	MOVWLZX shortSequence_tailAt(DX), AX
	MOVL    R13, (DI)(AX*1)

	// Move on, unless the next match joins this one.
	MOVWLZX shortSequence_size(DX), AX
	ADDQ    DI, AX
	INCL    CX
	INCL    BX
	MOVL    4(R9), R13
	SUBL    (R9), R13
	CMPL    R13, $const_nextWord
	CMOVQNE AX, DI
	CMOVLNE CX, R8
	CMOVLNE R12, BX
	ADDQ    $4, R9

test:
	CMPQ R9, R10
	JCS  loop

done:
	SUBQ matches_base+48(FP), R9
	SHRQ $2, R9
	SUBQ BX, R9
	MOVQ R9, used+80(FP)
	SUBQ dst_base+0(FP), DI
	MOVQ DI, written+88(FP)
	MOVQ R8, word+96(FP)
	RET
