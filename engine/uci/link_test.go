package uci

import (
	"context"
	"io"
	"testing"
	"time"
)

func TestAPauseLosesNoOutputAndLeavesTheLinkCuttable(t *testing.T) {
	l, err := connect(&Config{Serve: func(ctx context.Context, in io.Reader, out io.Writer) error {
		_, err := io.Copy(out, in)
		<-ctx.Done() // so that only the cut can end a read
		return err
	}})
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	for _, want := range []string{"first\n", "second\n"} {
		if _, err := l.toEngine.WriteString(want); err != nil {
			t.Fatal(err)
		}
		l.pause(time.Millisecond)
		if got, err := l.reader.ReadString('\n'); got != want {
			t.Fatalf("read %q, %v; want %q", got, err, want)
		}
	}
	time.AfterFunc(10*time.Millisecond, l.cut)
	for range 2 {
		l.pause(time.Millisecond)
		if _, err := l.reader.ReadByte(); err == nil {
			t.Error("a link that is cut was read")
		}
	}
}
