package build

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/internal/card"
	"github.com/chessmill/chessmill/dataset/internal/spill"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

// incomingName is the folder, within a dataset's, where all new files are
// gathered before any is moved into place. A full disk can thus do no harm.
const incomingName = ".chessmill-incoming"

func marshalManifest(m *dataset.Manifest) []byte {
	text, _ := json.MarshalIndent(m, "", "  ") // its settings were checked for NaN
	return append(text, '\n')
}

func hashOf(m *dataset.Manifest) string { return fmt.Sprintf("%x", sha256.Sum256(marshalManifest(m))) }

// publish makes m the folder's dataset. fresh are those of its shards that are
// not there yet, but in the folder work.
//
// The shards of a dataset that is replaced have the same names as the new ones.
// So an interim manifest first points to the new shards among the incoming
// files, and at every moment the manifest lists a whole dataset.
func (f *folder) publish(m *dataset.Manifest, fresh []dataset.Shard, work string, faults func(io.Writer) error) error {
	replacing := f.base == nil && exists(f.path(dataset.ManifestName))
	err := f.gather(m, fresh, work, faults)
	if err == nil && replacing {
		interim := *m
		interim.Shards = slices.Clone(m.Shards)
		for i := range interim.Shards {
			interim.Shards[i].Path = incomingName + "/" + interim.Shards[i].Path
		}
		err = atomicfile.WriteFile(f.path(dataset.ManifestName), marshalManifest(&interim))
		if err == nil {
			return f.settle(m, fresh, true)
		}
	}
	if err == nil {
		err = f.settle(m, fresh, false)
	}
	if err != nil {
		f.tidy()
	}
	return err
}

func isInterim(m *dataset.Manifest) bool {
	return len(m.Shards) > 0 && strings.HasPrefix(m.Shards[0].Path, incomingName+"/")
}

func (f *folder) incoming(name string) string { return f.path(incomingName + "/" + name) }

func (f *folder) gather(m *dataset.Manifest, fresh []dataset.Shard, work string, faults func(io.Writer) error) error {
	for i := range fresh {
		if err := linkOrCopy(workShardPath(work, &fresh[i]), f.incoming(fresh[i].Path)); err != nil {
			return err
		}
	}
	for _, split := range spill.Splits {
		atomicfile.SyncDir(f.incoming(string(split)))
	}
	for name, text := range map[string][]byte{
		movesName: []byte(moveTable(m.Spec)), cardName: card.Render(m), dataset.ManifestName: marshalManifest(m),
	} {
		if err := atomicfile.WriteFile(f.incoming(name), text); err != nil {
			return err
		}
	}
	return atomicfile.Write(f.incoming(faultsName), faults)
}

// resume finishes a replacement that was killed under its interim manifest.
func (f *folder) resume() error {
	d, err := dataset.Open(f.path(incomingName))
	if err != nil {
		return err
	}
	return f.settle(&d.Manifest, d.Shards, true)
}

// settle moves the incoming files into place, the manifest last. listed says that
// the interim manifest points to the incoming shards, which must then stay until the end.
func (f *folder) settle(m *dataset.Manifest, fresh []dataset.Shard, listed bool) error {
	for _, name := range sideFiles {
		if err := atomicfile.Rename(f.incoming(name), f.place(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	f.prune(m)
	for _, s := range fresh {
		from := f.incoming(s.Path)
		if listed {
			if err := linkOrCopy(from, from+".twin"); err != nil {
				return err
			}
			from += ".twin"
		}
		if err := os.MkdirAll(f.path(string(s.Split)), 0o777); err != nil {
			return err
		}
		if err := atomicfile.Rename(from, f.path(s.Path)); err != nil {
			return err
		}
	}
	for _, split := range spill.Splits {
		atomicfile.SyncDir(f.path(string(split)))
	}
	atomicfile.SyncDir(f.dir)
	if err := atomicfile.Rename(f.incoming(dataset.ManifestName), f.path(dataset.ManifestName)); err != nil {
		return err
	}
	atomicfile.SyncDir(f.dir)
	_ = os.RemoveAll(f.path(incomingName)) // the next writer would try again
	return nil
}

// linkOrCopy gives a file a second name or, where the file system cannot, a copy.
func linkOrCopy(from, to string) error {
	_ = os.Remove(to)
	if os.MkdirAll(filepath.Dir(to), 0o777) == nil && os.Link(from, to) == nil {
		return nil
	}
	return copyFile(from, to)
}

func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	return atomicfile.Write(to, func(w io.Writer) error {
		_, err := io.Copy(w, in)
		return err
	})
}
