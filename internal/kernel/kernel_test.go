package kernel

import (
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// eachSet runs a test with each set that this CPU has, on the same random numbers.
func eachSet(t *testing.T, test func(t *testing.T, s *Set, random *rand.Rand)) {
	for _, s := range All() {
		t.Run(s.Name, func(t *testing.T) { test(t, s, rand.New(rand.NewPCG(1, 1))) })
	}
}

func fill(random *rand.Rand, rows []Row) []Row {
	for i := range Floats(rows) {
		Floats(rows)[i] = float32(random.NormFloat64())
	}
	return rows
}

func randomMatrix(random *rand.Rand, rows, columns int) Matrix[Row] {
	m := NewMatrix[Row](rows, columns)
	for p := range m.Panels {
		fill(random, m.Panel(p))
	}
	return m
}

func at(m Matrix[Row], row, column int) float64 {
	return float64(m.Panel(column / Width)[row][column%Width])
}

func checkClose(t *testing.T, got, want, tolerance float64, where ...any) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) && !(math.IsNaN(got) && math.IsNaN(want)) {
		t.Fatalf("%v: got %v, want %v", where, got, want)
	}
}

// Each case changes the first n rows of x, at most, and the others must stay.
func TestRowRoutinesMatchThePortableOnes(t *testing.T) {
	step := Adam{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8, WeightDecay: 0.1}.Step(3, 0.1)
	cases := map[string]func(s *Set, n int, x [4][]Row){
		"AddSub":      func(s *Set, n int, x [4][]Row) { s.AddSub(x[0][:n], x[1][:n], x[2][:n]) },
		"Dot":         func(s *Set, n int, x [4][]Row) { s.Dot(Floats(x[0])[1:1+n], x[1][:n], &x[2][0]) },
		"Outer":       func(s *Set, n int, x [4][]Row) { s.Outer(x[0][:n], Floats(x[1])[1:1+n], &x[2][0]) },
		"WeightedSum": func(s *Set, n int, x [4][]Row) { s.WeightedSum(&x[0][0], Floats(x[1])[:n&^3], x[2][:n&^3]) },
		"Adam": func(s *Set, n int, x [4][]Row) {
			for i, v := range Floats(x[2]) {
				Floats(x[2])[i] = 0.1 + v*v
			}
			s.Adam(x[0][:n], x[1][:n], x[2][:n], x[3][:n], &step)
		},
	}
	all := maps.Clone(activations)
	all["identity"] = Identity
	for name, f := range all {
		cases[name] = func(s *Set, n int, x [4][]Row) {
			copy(x[1][0][3:], []float32{0, 1, float32(math.NaN())})
			s.Activate(f, x[0][:n], x[1][:n])
			s.ActivateGradient(f, x[2][:n], x[1][:n])
		}
	}
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for name, run := range cases {
			for _, n := range []int{0, 1, 2, 3, 7, 13, 37} {
				var got, want [4][]Row
				for i := range got {
					got[i] = fill(random, make([]Row, n+2))
					want[i] = slices.Clone(got[i])
				}
				run(s, n, got)
				run(portable, n, want)
				flat := Floats(slices.Concat(got[:]...))
				for i, w := range Floats(slices.Concat(want[:]...)) {
					checkClose(t, float64(flat[i]), float64(w), 1e-5, name, n, i)
				}
			}
		}
	})
}

func TestAnUnknownActivationIsAnError(t *testing.T) {
	for _, name := range []string{"", "gelu", "sigmoid"} {
		if _, err := ActivationNamed(name); err == nil {
			t.Errorf("%q has a kernel", name)
		}
	}
}

func TestTanhIsAccurateEverywhere(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, _ *rand.Rand) {
		in, out := make([]Row, 500), make([]Row, 500)
		for i := range Floats(in) {
			Floats(in)[i] = float32(i-8000) / 640
		}
		in[0] = Row{1e30, -1e30, float32(math.Inf(1)), 1e-20}
		s.Activate(activations["tanh"], out, in)
		for i, x := range Floats(in) {
			want := math.Tanh(float64(x))
			checkClose(t, float64(Floats(out)[i]), want, 5e-7*math.Abs(want), x)
		}
	})
}

// After an input's last occurrence its gradient is zero, and all decays.
func TestAdamMakesNoDenormals(t *testing.T) {
	eachSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for _, decoupled := range []bool{false, true} {
			adam := Adam{Beta1: 0.9, Beta2: 0.9, Epsilon: 1e-8, WeightDecay: 10, Decoupled: decoupled}
			x := fill(random, make([]Row, 4))
			x[1], x[2] = Row{}, Row{}
			for n := range int64(1500) {
				step := adam.Step(n+1, 0.01)
				s.Adam(x[0:1], x[1:2], x[2:3], x[3:4], &step)
				x[3] = Row{}
				for _, v := range Floats(x) {
					if v != 0 && !(math.Abs(float64(v)) > 1e-31) {
						t.Fatalf("step %d left %v", n+1, v)
					}
				}
			}
		}
	})
}

func TestWiden(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for n := range 100 {
		entries, got, want := make([]uint16, n), make([]uint32, n), make([]uint32, n)
		for i := range entries {
			entries[i] = uint16(random.Uint32()) >> (n % 8)
		}
		if widen(got, entries) != portableWiden(want, entries) || !slices.Equal(got, want) {
			t.Errorf("%v: wrong offsets, or the wrong largest entry", entries)
		}
	}
}

func TestSigns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for odd := range 256 {
		words := 1 + odd%5
		values, masks := make([]int8, 64*words), make([]uint64, 2*words)
		for i := range values {
			values[i] = int8(random.IntN(3) - 1)
		}
		values[random.IntN(len(values))] = int8(odd)
		valid := odd <= 1 || odd == 255
		for _, signs := range []func(positive, negative []uint64, values []int8) bool{Signs, portableSigns} {
			if signs(masks[:words], masks[words:], values) != valid {
				t.Fatalf("wrong verdict on the value %d", int8(odd))
			}
			for i, v := range values {
				if got := int8(masks[i/64]>>(i%64)&1) - int8(masks[words+i/64]>>(i%64)&1); valid && got != v {
					t.Fatalf("value %d is %d, not %d", i, got, v)
				}
			}
		}
	}
}

func TestLengthsAreChecked(t *testing.T) {
	s, rows := Best(), make([]Row, 8)
	for name, call := range map[string]func(){
		"Activate":      func() { s.Activate(Activation{}, rows, rows[1:]) },
		"Adam":          func() { s.Adam(rows, rows, rows[1:], rows, new(AdamStep)) },
		"WeightedSum":   func() { s.WeightedSum(&rows[0], make([]float32, 7), rows[1:]) },
		"MulTransposed": func() { s.MulTransposed(new([Width]Row), rows[4:], rows) },
		"Set":           func() { new(Sparse).Set([]uint16{Negative + 5}, []int32{0, 1}, 5) },
		"Gather":        func() { s.Gather(rows, nil, new(Sparse), 0, NewMatrix[Row](0, 1), 0) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

// TestFeaturesSwitchedOff runs itself again with CPU features hidden.
func TestFeaturesSwitchedOff(t *testing.T) {
	if banned, ok := os.LookupEnv("KERNEL_TEST_BANNED"); ok {
		for _, s := range All() {
			if strings.Contains(banned, s.Name) || s.BF16 != nil {
				t.Errorf("%s is in use, with bf16 %v", s.Name, s.BF16 != nil)
			}
		}
		return
	}
	if runtime.GOARCH != "amd64" {
		return // NEON is not optional
	}
	for feature, banned := range map[string]string{
		"avx512bf16": "", "avx512bw": "", "avx512f": "avx512", "avx512dq": "avx512", "avx2": "avx512 avx2", "fma": "avx512 avx2",
	} {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFeaturesSwitchedOff$")
		cmd.Env = append(os.Environ(), "GODEBUG=cpu."+feature+"=off", "KERNEL_TEST_BANNED="+banned)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Errorf("without %s: %v\n%s", feature, err, out)
		}
	}
}
