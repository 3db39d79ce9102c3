package pext

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestAssemblyAgreesWithItsTwins(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 1000 {
		src := [4]uint64{random.Uint64(), random.Uint64(), random.Uint64(), random.Uint64()}
		mask := [...]uint64{0, math.MaxUint64, random.Uint64(), random.Uint64() & random.Uint64()}[i%4]
		var fast, plain [4]uint64
		Extract(&fast, &src, mask)
		if portableExtract(&plain, &src, mask); fast != plain {
			t.Fatalf("extracting %x by %x gives %x, not %x", src, mask, fast, plain)
		}
		Deposit(&fast, &src, mask)
		if portableDeposit(&plain, &src, mask); fast != plain {
			t.Fatalf("depositing %x by %x gives %x, not %x", src, mask, fast, plain)
		}
	}
}
