package output

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

var compressors = map[string]func(io.Writer) io.WriteCloser{
	".gz": func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	".zst": func(w io.Writer) io.WriteCloser {
		encoder, _ := zstd.NewWriter(w, zstd.WithZeroFrames(true)) // only a wrong option fails
		return encoder
	},
}

// archives are the endings of compressions that are not written.
var archives = strings.Fields(".7z .br .bz2 .gzip .lz .lz4 .lzma .rar .tar .tbz2 .tgz .txz .xz .z .zip .zstd")

// formats are the endings that name a format. Endings on the same line are
// interchangeable.
var formats = [][]string{
	{".pgn"}, {".lpgn"}, {".epd", ".fen"}, {".csv"}, {".tsv"}, {".json"}, {".jsonl", ".ndjson"}, {".toml"}, {".yaml", ".yml"},
	{".parquet"}, {".arrow", ".feather"}, {".npy"}, {".npz"}, {".h5"}, {".xlsx"}, {".sqlite"},
	{".binpack"}, {".plain"}, {".viri", ".vf"}, {".bf"}, {".marlin"},
	{".onnx"}, {".safetensors"}, {".nnue"}, {".pt", ".pth"},
	{".html", ".htm"}, {".png"}, {".svg"}, {".jpg", ".jpeg"}, {".gif"}, {".webp"}, {".pdf"},
	{".ctg"}, {".cto"}, {".ctb"}, {".cbh"}, {".cbv"}, {".si4"},
}

func ending(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Uncompressed returns path without a closing .zst or .gz.
func Uncompressed(path string) string {
	if compressors[ending(path)] != nil {
		return strings.TrimSuffix(path, filepath.Ext(path))
	}
	return path
}

// Format returns the ending that says what a file holds, in lower case: ".pgn" for a.PGN.zst.
func Format(path string) string { return ending(Uncompressed(path)) }

func (t Target) checkName() error {
	named := Format(t.Path)
	if slices.Contains(archives, named) && named != t.Format || compressors[named] != nil {
		return NameError{fmt.Errorf("%s: chessmill does not write %s; for compression, end the name in .zst or .gz", t.Path, named)}
	}
	for _, endings := range formats {
		if slices.Contains(endings, named) && !slices.Contains(endings, t.Format) {
			return NameError{fmt.Errorf("%s would not hold what %s promises: end the name in %s", t.Path, named, cmp.Or(t.Format, ".txt"))}
		}
	}
	return nil
}
