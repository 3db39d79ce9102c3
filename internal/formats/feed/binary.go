package feed

import (
	"bytes"
	"math/bits"
	"regexp"

	"github.com/chessmill/chessmill/internal/sys/input"
)

// Binary files must never be read as text: they would give meaningless faults, or a
// game by chance.

const (
	saveTable = "save its table as CSV or Parquet"
	savePGN   = "export its games as PGN"
	notData   = "it holds no games or positions as data"
)

// foreign lists kinds of file that people may take for inputs. A pattern matches the
// first bytes, each read as one character.
var foreign = []struct {
	pattern *regexp.Regexp
	input.Refusal
}{
	{begins(`SQLite format 3\x00`), input.Refusal{What: "an SQLite database", Advice: saveTable + `, as by: sqlite3 -csv -header FILE "select * from TABLE"`, Data: true}},
	{begins(`.{8}DUCK.\x00`), input.Refusal{What: "a DuckDB database", Advice: saveTable, Data: true}},
	{begins(`\x80[\x02-\x05]|\([ld]p[01]\r?\n|c[\w.]+\n\w+\n(p0\n|q\x00)|[\]}]q[\x00\x01]`), input.Refusal{What: "a Python pickle", Advice: saveTable, Data: true}},
	{begins(`\x93NUMPY`), input.Refusal{What: "a NumPy array", Advice: saveTable + ", with a column of FENs"}},
	{begins(`\x89HDF\r\n`), input.Refusal{What: "an HDF5 file", Advice: saveTable + ", with a column of FENs"}},
	{begins(`\xd0\xcf\x11\xe0\xa1\xb1`), input.Refusal{What: "an old Excel workbook (.xls), or an Office file that is old or has a password", Advice: "save it as xlsx or CSV", Data: true}},
	{begins(`PK\x03\x04.{26}mimetype.*opendocument\.spreadsheet`), input.Refusal{What: "an OpenDocument spreadsheet (ODS)", Advice: "save it as xlsx or CSV", Data: true}},
	{begins(`PK\x03\x04`), input.Refusal{What: "an OpenDocument file or an e-book", Advice: "save its games as PGN, or its table as xlsx or CSV"}},
	{begins(`%PDF-\d`), input.Refusal{What: "a PDF", Advice: notData}},
	{begins(`Obj\x01`), input.Refusal{What: "an Avro file", Advice: saveTable, Data: true}},
	{begins(`ORC[\x00-\x1f]`), input.Refusal{What: "an ORC file", Advice: saveTable, Data: true}},
	{begins(`FEA1\x00`), input.Refusal{What: "a Feather file of version 1", Advice: saveTable, Data: true}},
	{begins(`PARE[\x00-\x1f]?.?\x00`), input.Refusal{What: "an encrypted Parquet file", Advice: "save it without encryption", Data: true}},
	{begins(`Scid\.s[ign]`), input.Refusal{What: "part of a Scid database", Advice: savePGN, Data: true}},
}

// byName lists the databases whose files have no magic number.
var byName = map[*regexp.Regexp]*input.Refusal{
	regexp.MustCompile(`(?i)\.(cb[hgvaptcsfjez]|2cb[hga])$`): {What: "part of a ChessBase database", Advice: savePGN, Data: true},
	regexp.MustCompile(`(?i)\.s[ign][345]$`):                 {What: "part of a Scid database", Advice: savePGN, Data: true},
}

var (
	unmarkedUTF16 = begins(`([\t-~]\x00){8}|(\x00[\t-~]){8}`)
	unknownUTF16  = input.Refusal{What: "UTF-16 text without a byte order mark", Advice: "give --encoding utf-16le or utf-16be", Data: true}
	unknownBinary = input.Refusal{What: "a binary file of an unknown kind", Advice: "if its first bytes are damaged, --input-format says how to read it"}
)

func begins(pattern string) *regexp.Regexp { return regexp.MustCompile(`(?s)^(?:` + pattern + `)`) }

func firstBytes(data []byte) string {
	var first []rune
	for _, b := range data[:min(len(data), 128)] {
		first = append(first, rune(b))
	}
	return string(first)
}

// refuseForeign returns nil unless a magic number shows that the input is foreign.
func refuseForeign(head input.Head) *input.Refusal {
	first := firstBytes(head.Bytes)
	for i := range foreign {
		if foreign[i].pattern.MatchString(first) {
			return &foreign[i].Refusal
		}
	}
	return nil
}

// refuseBinary returns nil if the input is text.
func refuseBinary(head input.Head) *input.Refusal {
	if refusal := refuseForeign(head); refusal != nil || !isBinary(head.Text) {
		return refusal
	}
	for pattern, refusal := range byName {
		if pattern.MatchString(head.Source.Name()) {
			return refusal
		}
	}
	if unmarkedUTF16.MatchString(firstBytes(head.Text)) {
		return &unknownUTF16
	}
	return &unknownBinary
}

// isBinary goes by control characters. A tenth of random bytes are such. A binary file
// that holds mostly strings has few, but they are of many kinds, or in its first bytes.
// Damaged text has NULs, and a run of those counts as one.
func isBinary(text []byte) bool {
	controls := bytes.Count(text, []byte("\uffff")) // binary data can begin like UTF-16, and −1 then decodes to U+FFFF
	var kinds uint32
	for i, b := range text {
		const ctrlZ, escape = 0x1a, 0x1b
		if b >= ' ' || b >= '\t' && b <= '\r' || b == ctrlZ || b == escape || b == 0 && i > 0 && text[i-1] == 0 {
			continue
		}
		if i < 8 && b != 0 {
			return true
		}
		controls, kinds = controls+1, kinds|1<<b
	}
	return controls > 2+len(text)/32 || bits.OnesCount32(kinds) >= 5 && controls > len(text)/1024
}
