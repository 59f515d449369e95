// Package export writes rows and their manifest as a zip. The manifest and the zip's directory come last, so an
// archive that was not finished cannot be opened.
package export

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"hash"
	"io"
	"time"
)

// Archive is a zip that is being written.
type Archive struct {
	zip     *zip.Writer
	file    *bufio.Writer
	encode  encoder
	digest  hash.Hash
	begun   time.Time
	name    string
	columns []string
	rows    int64
}

// Begin starts the file of rows.
func Begin(out io.Writer, format Format, columns []string, now time.Time) (*Archive, error) {
	a := &Archive{zip: zip.NewWriter(out), digest: sha256.New(), begun: now, name: "rows." + string(format), columns: columns}
	a.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	file, err := a.create(a.name)
	if err != nil {
		return nil, err
	}
	a.file = bufio.NewWriter(io.MultiWriter(file, a.digest))
	a.encode, err = encoders[format](a.file, columns)
	return a, err
}

func (a *Archive) create(name string) (io.Writer, error) {
	return a.zip.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: a.begun})
}

// Add writes a row, which has a cell for each column.
func (a *Archive) Add(cells []any) error {
	a.rows++
	return a.encode(cells)
}

// Finish adds the manifest, and makes the zip valid.
func (a *Archive) Finish(about Origin) error {
	if err := a.file.Flush(); err != nil {
		return err
	}
	file, err := a.create("manifest.json")
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(a.manifest(about, hex.EncodeToString(a.digest.Sum(nil)))); err != nil {
		return err
	}
	return a.zip.Close()
}
