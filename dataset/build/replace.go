package build

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

// A staged build or a rewrite takes the dataset's lock only to commit. --force
// gives leave to replace what was there when the job began, and not what others
// have written since.

// replacesName is a file in the work folder with the hash of the dataset that
// was there at the start. It is empty if there was none.
const replacesName = "replaces"

func noteReplaced(work string, d *dataset.Dataset) error {
	var hash string
	if d != nil {
		hash = d.Hash()
	}
	return atomicfile.WriteFile(filepath.Join(work, replacesName), []byte(hash))
}

// checkUnchanged refuses a dataset other than the one noted in a work folder.
func (f *folder) checkUnchanged(work string) error {
	hash, err := os.ReadFile(filepath.Join(work, replacesName))
	if os.IsNotExist(err) {
		return nil
	}
	if err == nil && f.current != nil && !f.holds(string(hash)) {
		return errWrittenMeanwhile(f.dir)
	}
	return err
}

// checkSource refuses to replace a dataset with what was made of an earlier state of it.
func (f *folder) checkSource(source *dataset.Dataset) error {
	here, _ := os.Stat(f.dir)
	there, _ := os.Stat(source.Dir)
	if os.SameFile(here, there) && f.current != nil && !f.holds(source.Hash()) {
		return errWrittenMeanwhile(f.dir)
	}
	return nil
}

func errWrittenMeanwhile(dir string) error {
	return fmt.Errorf("the dataset %s has changed since this job began, and replacing it would lose what was written meanwhile; "+
		"it is left as it is, so start the job again", dir)
}
