package main

import "github.com/mmcloughlin/avo/operand"

// usualPieces needs BMI1 and POPCNT. It gives up at a plane with more pieces than it
// has looked for, so it stays within the list.
func usualPieces(m *avx) {
	c := m.c
	list, planes := m.regs[value(m, "found")], value(m, "planes")
	n, first, set, count, square := c.GP64(), c.GP64(), c.GP64(), c.GP64(), c.GP64()
	c.XORQ(n, n)
	for side, name := range []string{"white", "black"} {
		c.Load(m.param(name), first.As32())
		for role, most := range []int{8, 2, 2, 2, 2, 2} {
			c.MOVQ(m.mem(planes.at(8*(6*side+role))), set)
			c.POPCNTQ(set, count)
			for i := range most {
				c.TZCNTQ(set, square)
				c.ADDL(first.As32(), square.As32())
				c.MOVW(square.As16(), operand.Mem{Base: list, Index: n, Scale: 2, Disp: 2 * i})
				c.BLSRQ(set, set)
			}
			c.JNZ(operand.LabelRef("unusual"))
			c.ADDQ(count, n)
			c.ADDL(operand.U8(64), first.As32())
		}
	}
	c.Store(n, c.Return("n"))
	c.RET()
	c.Label("unusual")
	c.XORQ(n, n)
	c.Store(n, c.Return("n"))
}
