package main

import (
	"archive/zip"
	"bytes"
	"cmp"
	"compress/flate"
	"crypto/sha256"
	"debug/macho"
	"encoding/base64"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// platformTags name the systems that a program runs on, as pip does. On Linux it
// is static, so any C library will do. MINIMUM is the macOS that Go built it for.
var platformTags = map[string]string{
	"linux/amd64":   "manylinux_2_17_x86_64.musllinux_1_1_x86_64",
	"linux/arm64":   "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
	"darwin/amd64":  "macosx_MINIMUM_x86_64",
	"darwin/arm64":  "macosx_MINIMUM_arm64",
	"windows/amd64": "win_amd64",
	"windows/arm64": "win_arm64",
}

// tagsOf returns the platform tags of a program, or "" if pip knows none.
func tagsOf(platform, program string) (string, error) {
	tags := platformTags[platform]
	if !strings.Contains(tags, "MINIMUM") {
		return tags, nil
	}
	file, err := macho.Open(program)
	if err != nil {
		return "", err
	}
	defer file.Close()
	const buildVersion = 0x32 // LC_BUILD_VERSION, whose fourth word starts with the major version
	for _, load := range file.Loads {
		if raw := load.Raw(); file.ByteOrder.Uint32(raw) == buildVersion {
			return strings.Replace(tags, "MINIMUM", fmt.Sprint(file.ByteOrder.Uint32(raw[12:])>>16, "_0"), 1), nil
		}
	}
	return "", fmt.Errorf("%s does not say which macOS it needs", program)
}

// A wheel is the Python package with the program among its scripts, which pip
// puts on the PATH. It is written here so that a release needs only Go.
type wheel struct {
	root      string // of the repository
	version   string
	platforms string
	program   string // its path
}

// pythonVersion spells a version as PEP 440 wants it. What has no such
// spelling becomes a local label.
func pythonVersion(version string) string {
	parts := regexp.MustCompile(`^v?(\d+(?:\.\d+)*)(?:-(?:(a)lpha|(b)eta|(rc))\.?(\d+)$)?(.*)`).FindStringSubmatch(version)
	if parts == nil {
		parts = []string{1: "0", 6: version}
	}
	label := strings.Join(regexp.MustCompile(`[a-z\d]+`).FindAllString(strings.ToLower(parts[6]), -1), ".")
	return strings.TrimSuffix(strings.Join(parts[1:6], "")+"+"+label, "+")
}

func (w wheel) name() string {
	return fmt.Sprintf("chessmill-%s-py3-none-%s.whl", w.version, w.platforms)
}

func (w wheel) write(out io.Writer) error {
	files, err := w.files()
	if err != nil {
		return err
	}
	archive := zip.NewWriter(out)
	var record []byte
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := addWhole(archive, name, files[name]); err != nil {
			return err
		}
		sum := sha256.Sum256(files[name])
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", name, base64.RawURLEncoding.EncodeToString(sum[:]), len(files[name]))
	}
	name := w.folder("dist-info") + "RECORD"
	if err := addWhole(archive, name, fmt.Appendf(record, "%s,,\n", name)); err != nil {
		return err
	}
	return archive.Close()
}

// addWhole adds a file with its sizes in its header, since PyPI refuses a data descriptor after it.
func addWhole(archive *zip.Writer, name string, data []byte) error {
	var packed bytes.Buffer
	packer, _ := flate.NewWriter(&packed, flate.DefaultCompression) // fails only for a wrong level
	if _, err := packer.Write(data); err != nil {
		return err
	}
	if err := packer.Close(); err != nil {
		return err
	}
	header := &zip.FileHeader{
		Name: name, Method: zip.Deflate, CreatorVersion: 20, ReaderVersion: 20,
		ModifiedDate: 20<<9 | 1<<5 | 1, // CreateRaw ignores Modified; this is 2000-01-01
		CRC32:        crc32.ChecksumIEEE(data), CompressedSize64: uint64(packed.Len()), UncompressedSize64: uint64(len(data)),
	}
	header.SetMode(0o644)
	if path.Base(path.Dir(name)) == "scripts" {
		header.SetMode(0o755)
	}
	file, err := archive.CreateRaw(header)
	if err == nil {
		_, err = packed.WriteTo(file)
	}
	return err
}

func (w wheel) folder(kind string) string { return fmt.Sprintf("chessmill-%s.%s/", w.version, kind) }

// files returns all but RECORD, by name.
func (w wheel) files() (map[string][]byte, error) {
	info, source := w.folder("dist-info"), os.DirFS(filepath.Join(w.root, "python", "src"))
	metadata, err := w.metadata()
	if err != nil {
		return nil, err
	}
	about := "Wheel-Version: 1.0\nGenerator: chessmill\nRoot-Is-Purelib: false\n"
	for platform := range strings.SplitSeq(w.platforms, ".") {
		about += "Tag: py3-none-" + platform + "\n"
	}
	files := map[string][]byte{info + "METADATA": metadata, info + "WHEEL": []byte(about)}
	for name, from := range map[string]string{
		w.folder("data") + "scripts/" + filepath.Base(w.program): w.program,
		info + "licenses/LICENSE":                                filepath.Join(w.root, "LICENSE"),
	} {
		if files[name], err = os.ReadFile(from); err != nil {
			return nil, err
		}
	}
	return files, fs.WalkDir(source, "chessmill", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && (path.Ext(name) == ".py" || path.Ext(name) == ".json" || path.Base(name) == "py.typed") {
			files[name], err = fs.ReadFile(source, name)
		}
		return err
	})
}

// metadata turns pyproject.toml into Python's core metadata.
func (w wheel) metadata() ([]byte, error) {
	var file struct {
		Project struct {
			Name, Description, License, Readme string
			Python                             string `toml:"requires-python"`
			Dependencies, Classifiers          []string
			Extras                             map[string][]string `toml:"optional-dependencies"`
			URLs                               map[string]string
		}
	}
	text, err := os.ReadFile(filepath.Join(w.root, "python", "pyproject.toml"))
	if err == nil {
		err = toml.Unmarshal(text, &file)
	}
	p := file.Project
	var out bytes.Buffer
	field := func(name string, values ...string) {
		for _, value := range values {
			fmt.Fprintf(&out, "%s: %s\n", name, value)
		}
	}
	field("Metadata-Version", "2.4")
	field("Name", p.Name)
	field("Version", w.version)
	field("Summary", p.Description)
	field("License-Expression", p.License)
	field("License-File", "LICENSE")
	field("Classifier", p.Classifiers...)
	for _, name := range slices.Sorted(maps.Keys(p.URLs)) {
		field("Project-URL", name+", "+p.URLs[name])
	}
	field("Requires-Python", p.Python)
	field("Requires-Dist", p.Dependencies...)
	for _, extra := range slices.Sorted(maps.Keys(p.Extras)) {
		field("Provides-Extra", extra)
		for _, requirement := range p.Extras[extra] {
			field("Requires-Dist", fmt.Sprintf("%s; extra == %q", requirement, extra))
		}
	}
	field("Description-Content-Type", "text/markdown")
	description, missing := os.ReadFile(filepath.Join(w.root, "python", p.Readme))
	return fmt.Appendf(out.Bytes(), "\n%s", description), cmp.Or(err, missing)
}
