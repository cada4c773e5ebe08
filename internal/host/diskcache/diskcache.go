// Package diskcache keeps what is costly to make in a folder, with a file for each entry.
//
// It needs no lock, since files appear whole. It never fails: an entry that cannot be read or written is made again.
package diskcache

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// A Key names an entry.
type Key [sha256.Size]byte

// KeyOf returns the digest of a list of texts.
func KeyOf[T string | []byte](parts ...T) Key {
	digest := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(digest, "%d:", len(part))
		digest.Write([]byte(part))
	}
	return Key(digest.Sum(nil))
}

// A Cache is a folder. The zero Cache is off.
type Cache struct {
	Dir        string
	Magic      string // starts each file, and names its format and version. A digest of the key and the body follows
	MaxBytes   int64
	MaxEntries int
	// Private is for entries that will be executed. They are then used only if no other user can have written them.
	Private bool
}

// Dir returns the cache's folder: the one that is chosen, or else that in $WAVETANK_CACHE, or else the default.
// It is empty if the cache is off.
func Dir(chosen string) string {
	dir := cmp.Or(chosen, os.Getenv("WAVETANK_CACHE"))
	if dir == "off" {
		return ""
	} else if own := UserDir(); dir == "" && own != "" {
		return filepath.Join(own, "compile")
	}
	return dir
}

// UserDir returns Wavetank's part of the user's cache folder, or "".
func UserDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "wavetank")
}

// Path returns that of an entry's file.
func (c Cache) Path(k Key) string { return filepath.Join(c.Dir, hex.EncodeToString(k[:])+".entry") }

func (c Cache) header(k Key, body []byte) []byte {
	digest := KeyOf(k[:], body)
	return append([]byte(c.Magic), digest[:]...)
}

// Get returns the body of an entry.
func (c Cache) Get(k Key) (body []byte, found bool) {
	if c.Dir == "" || !c.isSafe() {
		return nil, false
	}
	file, info, err := atomicfile.ReadWithInfo(c.Path(k), c.MaxBytes)
	headerSize := len(c.Magic) + len(k)
	if err != nil || c.Private && !isOwn(info) || len(file) < headerSize {
		return nil, false
	}
	if !bytes.HasPrefix(file, c.header(k, file[headerSize:])) {
		return nil, false
	}
	_ = os.Chtimes(c.Path(k), time.Time{}, time.Now()) // for Trim
	return file[headerSize:], true
}

// Put writes an entry. The cache may then be over its limits until [Cache.Trim].
func (c Cache) Put(k Key, body []byte) {
	if c.Dir == "" || int64(len(c.Magic)+len(k)+len(body)) > c.MaxBytes {
		return
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil || !c.isSafe() {
		return
	}
	write := atomicfile.Write
	if c.Private {
		write = atomicfile.WritePrivate
	}
	_ = write(c.Path(k), append(c.header(k, body), body...))
}

// isSafe reports whether the folder suits the cache. Whoever can write to the one above could replace it.
func (c Cache) isSafe() bool {
	isShared := func(dir string) bool {
		info, err := os.Stat(dir)
		return err != nil || !isOwn(info)
	}
	return !c.Private || !isShared(c.Dir) && !isShared(filepath.Dir(c.Dir))
}

// The folder may be one that the user keeps other things in. A draft is what a killed writer leaves.
var (
	entryName = regexp.MustCompile(`^[0-9a-f]{64}\.entry$`)
	draftName = regexp.MustCompile(`^\.wavetank-[A-Z2-7]+$`)
)

// Trim removes the entries that were used longest ago, until the rest are within the limits.
func (c Cache) Trim() {
	if c.Dir == "" || !c.isSafe() {
		return
	}
	listing, _ := os.ReadDir(c.Dir)
	var entries []fs.FileInfo
	for _, file := range listing {
		switch info, err := file.Info(); {
		case err != nil: // another process has removed it
		case entryName.MatchString(file.Name()):
			entries = append(entries, info)
		case draftName.MatchString(file.Name()) && time.Since(info.ModTime()) > time.Hour:
			_ = os.Remove(filepath.Join(c.Dir, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range entries {
		total += info.Size()
		if total > c.MaxBytes || i >= c.MaxEntries {
			_ = os.Remove(filepath.Join(c.Dir, info.Name()))
		}
	}
}
