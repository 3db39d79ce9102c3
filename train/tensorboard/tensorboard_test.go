package tensorboard

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chessmill/chessmill/internal/dev/testenv"
)

const printScalars = `
import sys, time
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
for folder in sys.argv[1:]:
    events = EventAccumulator(folder, purge_orphaned_data=False).Reload().Scalars("loss")
    assert all(abs(e.wall_time - time.time()) < 3600 for e in events)
    print(*(f"{e.step}:{e.value:g}" for e in events))
`

func update(t *testing.T, path string, losses ...float64) []byte {
	t.Helper()
	var steps [][]Scalar
	for _, loss := range losses {
		steps = append(steps, []Scalar{{"lr", 1}, {"loss", loss}})
	}
	if err := Update(path, steps); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestRecordsThatAreRightStay(t *testing.T) {
	path := filepath.Join(t.TempDir(), FileName)
	two, three := update(t, path, 0.5, 0.25), update(t, path, 0.5, 0.25, 2)
	if len(three) <= len(two) || !bytes.HasPrefix(three, two) || !bytes.Equal(update(t, path, 0.5, 0.25), two) {
		t.Error("a step more or less changed the earlier ones")
	}
}

func TestTensorBoardReadsEachStepOnceWhateverWasThere(t *testing.T) {
	python, root := testenv.Python(t, "tensorboard"), t.TempDir()
	other := update(t, filepath.Join(root, FileName), 0.5, 0.25, 7, 8)
	earlier := [][]byte{other, make([]byte, 500)}
	for cut := range other {
		earlier = append(earlier, other[:cut])
	}
	args := []string{"-c", printScalars}
	for i, content := range earlier {
		dir := filepath.Join(root, fmt.Sprint(i))
		if err := os.Mkdir(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, FileName), content, 0o666); err != nil {
			t.Fatal(err)
		}
		update(t, filepath.Join(dir, FileName), 0.5, 0.25, 2)
		args = append(args, dir)
	}
	out, err := exec.Command(python, args...).Output()
	if want := strings.Repeat("0:0.5 1:0.25 2:2\n", len(earlier)); err != nil || string(out) != want {
		t.Errorf("TensorBoard read (%v):\n%s", err, out)
	}
}
