package book

import "github.com/chessmill/chessmill/board"

// ChessBase does not publish the CTG format. These tables are the ones that
// have been worked out in public.

var ctgHashWords = [64]uint32{
	0x3100D2BF, 0x3118E3DE, 0x34AB1372, 0x2807A847, 0x1633F566, 0x2143B359, 0x26D56488, 0x3B9E6F59,
	0x37755656, 0x3089CA7B, 0x18E92D85, 0x0CD0E9D8, 0x1A9E3B54, 0x3EAA902F, 0x0D9BFAAE, 0x2F32B45B,
	0x31ED6102, 0x3D3C8398, 0x146660E3, 0x0F8D4B76, 0x02C77A5F, 0x146C8799, 0x1C47F51F, 0x249F8F36,
	0x24772043, 0x1FBC1E4D, 0x1E86B3FA, 0x37DF36A6, 0x16ED30E4, 0x02C3148E, 0x216E5929, 0x0636B34E,
	0x317F9F56, 0x15F09D70, 0x131026FB, 0x38C784B1, 0x29AC3305, 0x2B485DC5, 0x3C049DDC, 0x35A9FBCD,
	0x31D5373B, 0x2B246799, 0x0A2923D3, 0x08A96E9D, 0x30031A9F, 0x08F525B5, 0x33611C06, 0x2409DB98,
	0x0CA4FEB2, 0x1000B71E, 0x30566E32, 0x39447D31, 0x194E3752, 0x08233A95, 0x0F38FE36, 0x29C7CD57,
	0x0F7B3A39, 0x328E8A16, 0x1E7D1388, 0x0FBA78F5, 0x274C7E7C, 0x1E8BE65C, 0x2FA0B0BB, 0x1EB6C371,
}

// A ctgStep is a move of the mover's nth piece of a role, counted from 1 in the
// order a1, a2 … h8. Steps wrap round the edge of the board.
type ctgStep struct {
	role              board.Role
	nth, ranks, files int8
}

// ctgSteps holds the known move codes; nth is 0 for the others. One of 0x1A and
// 0xF9 is probably wrong, since they are equal and no code moves the second
// queen six files.
var ctgSteps = [256]ctgStep{
	0x0C: {board.Pawn, 1, 1, -1}, 0xEC: {board.Pawn, 1, 1, 0}, 0x8B: {board.Pawn, 1, 1, 1}, 0xDB: {board.Pawn, 1, 2, 0},
	0xD1: {board.Pawn, 2, 1, -1}, 0x04: {board.Pawn, 2, 1, 0}, 0x96: {board.Pawn, 2, 1, 1}, 0x62: {board.Pawn, 2, 2, 0},
	0x27: {board.Pawn, 3, 1, -1}, 0x55: {board.Pawn, 3, 1, 0}, 0x7C: {board.Pawn, 3, 1, 1}, 0x9B: {board.Pawn, 3, 2, 0},
	0x06: {board.Pawn, 4, 1, -1}, 0xCF: {board.Pawn, 4, 1, 0}, 0xEB: {board.Pawn, 4, 1, 1}, 0xE6: {board.Pawn, 4, 2, 0},
	0xDE: {board.Pawn, 5, 1, -1}, 0xBB: {board.Pawn, 5, 1, 0}, 0x00: {board.Pawn, 5, 1, 1}, 0x5F: {board.Pawn, 5, 2, 0},
	0x82: {board.Pawn, 6, 1, -1}, 0xCB: {board.Pawn, 6, 1, 0}, 0x2D: {board.Pawn, 6, 1, 1}, 0xB1: {board.Pawn, 6, 2, 0},
	0xC7: {board.Pawn, 7, 1, -1}, 0x18: {board.Pawn, 7, 1, 0}, 0x5C: {board.Pawn, 7, 1, 1}, 0xC8: {board.Pawn, 7, 2, 0},
	0x24: {board.Pawn, 8, 1, -1}, 0xA3: {board.Pawn, 8, 1, 0}, 0x14: {board.Pawn, 8, 1, 1}, 0x4A: {board.Pawn, 8, 2, 0},

	0xDA: {board.Knight, 1, -2, -1}, 0x8A: {board.Knight, 1, -2, 1}, 0x0F: {board.Knight, 1, -1, -2}, 0xE9: {board.Knight, 1, -1, 2},
	0xF7: {board.Knight, 1, 1, -2}, 0x36: {board.Knight, 1, 1, 2}, 0x85: {board.Knight, 1, 2, -1}, 0x34: {board.Knight, 1, 2, 1},
	0x30: {board.Knight, 2, -2, -1}, 0x2A: {board.Knight, 2, -2, 1}, 0x01: {board.Knight, 2, -1, -2}, 0xE0: {board.Knight, 2, -1, 2},
	0xD3: {board.Knight, 2, 1, -2}, 0xD2: {board.Knight, 2, 1, 2}, 0xF3: {board.Knight, 2, 2, -1}, 0x4C: {board.Knight, 2, 2, 1},

	0x1B: {board.Bishop, 1, 1, -1}, 0x2E: {board.Bishop, 1, 1, 1}, 0xC3: {board.Bishop, 1, 2, -2}, 0xC1: {board.Bishop, 1, 2, 2},
	0x66: {board.Bishop, 1, 3, -3}, 0x0D: {board.Bishop, 1, 3, 3}, 0x6A: {board.Bishop, 1, 4, 4}, 0x3C: {board.Bishop, 1, 5, -5},
	0x15: {board.Bishop, 1, 5, 5}, 0xB2: {board.Bishop, 1, 6, -6}, 0x3A: {board.Bishop, 1, 6, 6}, 0x26: {board.Bishop, 1, 7, -7},
	0x12: {board.Bishop, 1, 7, 7}, 0x54: {board.Bishop, 2, 1, -1}, 0xF5: {board.Bishop, 2, 1, 1}, 0x22: {board.Bishop, 2, 2, -2},
	0xC2: {board.Bishop, 2, 2, 2}, 0xCA: {board.Bishop, 2, 3, -3}, 0xB9: {board.Bishop, 2, 3, 3}, 0x9F: {board.Bishop, 2, 4, -4},
	0xCC: {board.Bishop, 2, 5, -5}, 0x32: {board.Bishop, 2, 5, 5}, 0x79: {board.Bishop, 2, 6, -6}, 0x09: {board.Bishop, 2, 6, 6},
	0x72: {board.Bishop, 2, 7, -7}, 0x1D: {board.Bishop, 2, 7, 7},

	0x7F: {board.Rook, 1, 0, 1}, 0xCD: {board.Rook, 1, 0, 2}, 0x98: {board.Rook, 1, 0, 3}, 0xEF: {board.Rook, 1, 0, 4},
	0x6E: {board.Rook, 1, 0, 5}, 0x52: {board.Rook, 1, 0, 6}, 0x86: {board.Rook, 1, 0, 7}, 0x81: {board.Rook, 1, 1, 0},
	0xE8: {board.Rook, 1, 2, 0}, 0x7A: {board.Rook, 1, 3, 0}, 0x99: {board.Rook, 1, 4, 0}, 0x87: {board.Rook, 1, 5, 0},
	0x50: {board.Rook, 1, 6, 0}, 0xE1: {board.Rook, 1, 7, 0}, 0xC4: {board.Rook, 2, 0, 1}, 0xA9: {board.Rook, 2, 0, 2},
	0x0E: {board.Rook, 2, 0, 3}, 0xAD: {board.Rook, 2, 0, 4}, 0xB5: {board.Rook, 2, 0, 5}, 0xD8: {board.Rook, 2, 0, 6},
	0x21: {board.Rook, 2, 0, 7}, 0x7D: {board.Rook, 2, 1, 0}, 0xF4: {board.Rook, 2, 2, 0}, 0xE3: {board.Rook, 2, 3, 0},
	0xC5: {board.Rook, 2, 4, 0}, 0xA5: {board.Rook, 2, 5, 0}, 0x7B: {board.Rook, 2, 6, 0}, 0x69: {board.Rook, 2, 7, 0},

	0x2F: {board.Queen, 1, 0, 1}, 0x74: {board.Queen, 1, 0, 2}, 0x31: {board.Queen, 1, 0, 3}, 0xE5: {board.Queen, 1, 0, 4},
	0x39: {board.Queen, 1, 0, 5}, 0x29: {board.Queen, 1, 0, 6}, 0x8F: {board.Queen, 1, 0, 7}, 0xD7: {board.Queen, 1, 1, -1},
	0x05: {board.Queen, 1, 1, 0}, 0xF1: {board.Queen, 1, 1, 1}, 0xD9: {board.Queen, 1, 2, -2}, 0x9D: {board.Queen, 1, 2, 0},
	0xA2: {board.Queen, 1, 2, 2}, 0x7E: {board.Queen, 1, 3, -3}, 0x94: {board.Queen, 1, 3, 0}, 0x45: {board.Queen, 1, 3, 3},
	0x37: {board.Queen, 1, 4, 0}, 0xE7: {board.Queen, 1, 4, 4}, 0x4B: {board.Queen, 1, 5, -5}, 0xB7: {board.Queen, 1, 5, 0},
	0x28: {board.Queen, 1, 5, 5}, 0x80: {board.Queen, 1, 6, -6}, 0x9A: {board.Queen, 1, 6, 0}, 0x61: {board.Queen, 1, 6, 6},
	0x42: {board.Queen, 1, 7, -7}, 0xFD: {board.Queen, 1, 7, 0}, 0xED: {board.Queen, 1, 7, 7}, 0xF8: {board.Queen, 2, 0, 1},
	0x03: {board.Queen, 2, 0, 2}, 0xFA: {board.Queen, 2, 0, 3}, 0x08: {board.Queen, 2, 0, 4}, 0xBC: {board.Queen, 2, 0, 5},
	0xF0: {board.Queen, 2, 0, 7}, 0xEE: {board.Queen, 2, 1, -1}, 0x4D: {board.Queen, 2, 1, 0}, 0x92: {board.Queen, 2, 1, 1},
	0x8E: {board.Queen, 2, 2, -2}, 0xBD: {board.Queen, 2, 2, 0}, 0xFB: {board.Queen, 2, 2, 2}, 0xFE: {board.Queen, 2, 3, -3},
	0xA0: {board.Queen, 2, 3, 0}, 0xAE: {board.Queen, 2, 3, 3}, 0x38: {board.Queen, 2, 4, -4}, 0xB0: {board.Queen, 2, 4, 0},
	0x3B: {board.Queen, 2, 5, -5}, 0xC6: {board.Queen, 2, 5, 0}, 0x41: {board.Queen, 2, 5, 5}, 0xAB: {board.Queen, 2, 6, -6},
	0x1A: {board.Queen, 2, 6, 0}, 0xF9: {board.Queen, 2, 6, 0}, 0x23: {board.Queen, 2, 6, 6}, 0x63: {board.Queen, 2, 7, -7},
	0xC9: {board.Queen, 2, 7, 0}, 0x6F: {board.Queen, 2, 7, 7},

	0x8C: {board.King, 1, -1, -1}, 0x0A: {board.King, 1, -1, 0}, 0x44: {board.King, 1, -1, 1}, 0xF6: {board.King, 1, 0, -2},
	0x97: {board.King, 1, 0, -1}, 0xBE: {board.King, 1, 0, 1}, 0x6B: {board.King, 1, 0, 2}, 0xDF: {board.King, 1, 1, -1},
	0x13: {board.King, 1, 1, 0}, 0x67: {board.King, 1, 1, 1},
}
