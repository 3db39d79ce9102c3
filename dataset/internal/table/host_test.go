package table_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v16/parquet/compress"

	"github.com/chessmill/chessmill/dataset"
	"github.com/chessmill/chessmill/dataset/build"
	"github.com/chessmill/chessmill/internal/dev/fixture"
)

// A program that imports dataset may use Arrow for files of its own.
func TestArrowKeepsItsOwnCodecs(t *testing.T) {
	for _, compression := range []string{"lz4", "zstd"} {
		dir := fixture.Dataset(t, fixture.Games(t, 0, 5), func(o *build.Options) { o.FileFormat, o.Compression = "parquet", compression })
		fixture.Rows(t, dir, func(*dataset.Batch, int) {}, dataset.Train)
	}
	for id := range compress.Compression(256) {
		codec, err := compress.GetCodec(id)
		if err == nil && !strings.HasPrefix(reflect.TypeOf(codec).PkgPath(), "github.com/apache/arrow/") {
			t.Errorf("Arrow's codec %d is a %T", id, codec)
		}
	}
}
