// Release builds for each platform an archive of the programs and a wheel of the
// Python package with chessmill inside, and their checksums:
//
//	go run ./internal/dev/release v1.0.0
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chessmill/chessmill/internal/sys/atomicfile"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64"

func main() {
	log.SetFlags(0)
	out := flag.String("out", "dist", "folder for the archives")
	platforms := flag.String("platforms", allPlatforms, "platforms to build for")
	flag.Parse()
	if flag.NArg() != 1 {
		log.Fatal("usage, from the repository's root: go run ./internal/dev/release [-out DIR] [-platforms LIST] VERSION")
	}
	if err := release(flag.Arg(0), *out, strings.Split(*platforms, ",")); err != nil {
		log.Fatal(err)
	}
}

func release(version, out string, platforms []string) error {
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		system, arch, _ := strings.Cut(platform, "/")
		packed, err := pack(version, system, arch, out)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		sums = append(sums, packed...)
	}
	return atomicfile.WriteFile(filepath.Join(out, "SHA256SUMS"), sums)
}

// pack writes one platform's wheel, and its archive, which unpacks into a folder
// of its own name. It returns their lines of SHA256SUMS.
func pack(version, system, arch, out string) (sums []byte, err error) {
	staging, err := os.MkdirTemp("", "chessmill-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(staging)
	name := fmt.Sprintf("chessmill-%s-%s-%s", version, system, arch)
	if err := assemble(filepath.Join(staging, name), version, system, arch); err != nil {
		return nil, err
	}
	save := func(file string, write func(io.Writer) error) error {
		hash, path := sha256.New(), filepath.Join(out, file)
		log.Print(path)
		err := atomicfile.Write(path, func(w io.Writer) error { return write(io.MultiWriter(w, hash)) })
		sums = fmt.Appendf(sums, "%x  %s\n", hash.Sum(nil), file)
		return err
	}
	archive, extension, program := writeTarGz, ".tar.gz", "chessmill"
	if system == "windows" {
		archive, extension, program = writeZip, ".zip", "chessmill.exe"
	}
	if err := save(name+extension, func(w io.Writer) error { return archive(w, staging) }); err != nil {
		return nil, err
	}
	w := wheel{root: ".", version: pythonVersion(version), program: filepath.Join(staging, name, program)}
	if w.platforms, err = tagsOf(system+"/"+arch, w.program); w.platforms != "" {
		err = save(w.name(), w.write)
	}
	return sums, err
}

// assemble fills a folder with the programs, the recipes and the manual.
func assemble(dir, version, system, arch string) error {
	build := exec.Command("go", "build", "-trimpath", "-o", dir+string(filepath.Separator),
		"-ldflags", "-s -w -X github.com/chessmill/chessmill/internal/sys/version.release="+version, "./cmd/...")
	build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+arch, "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	for _, name := range []string{"LICENSE", "README.md", "CHANGELOG.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o666); err != nil {
			return err
		}
	}
	return errors.Join(
		os.CopyFS(filepath.Join(dir, "configs"), os.DirFS("configs")),
		os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs")))
}

func writeTarGz(w io.Writer, dir string) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, dir string) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
}
