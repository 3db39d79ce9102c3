package safetensors

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
)

// The format has no checksum of its own, so ours is an entry of the metadata,
// which other readers pass over. docs/network.md defines it.
const checksumKey = "chessmill_sha256"

func (f *File) checksum() string {
	hash := sha256.New()
	for _, key := range slices.Sorted(maps.Keys(f.Metadata)) {
		if key != checksumKey {
			fmt.Fprintf(hash, "%s\x00%s\x00", key, f.Metadata[key])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		fmt.Fprintf(hash, "%s\x00", name)
		writeValues(hash, f.Tensors[name].Data)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// verify holds f to its checksum, if it has one, and takes that out of its metadata.
func (f *File) verify() error {
	want, ok := f.Metadata[checksumKey]
	delete(f.Metadata, checksumKey)
	if ok && f.checksum() != want {
		return fmt.Errorf("%w: its content does not match its checksum (the metadata key %s)", ErrDamaged, checksumKey)
	}
	return nil
}
