package build

import (
	"testing"

	"github.com/chessmill/chessmill/internal/sys/stage"
)

func TestStoreAndTasksShareTheMemory(t *testing.T) {
	const memory, least, size = 20 << 20, 4 << 20, 70_000
	var s store
	s.init(memory, least)
	given := int64(0)
	for s.allocate(size) != nil {
		given += size
		if task := s.deduct(stage.Resources{Memory: memory}).Memory; given+task > memory || task < least {
			t.Fatalf("beside %d bytes in the store, a task gets %d", given, task)
		}
	}
	if given < memory*2/3 {
		t.Errorf("the store gave only %d bytes", given)
	}
}
