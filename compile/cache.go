package compile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/wavetank/wavetank/internal/host/atomicfile"
)

// A cache is a folder with a file for each entry. It needs no lock, since files
// appear whole and equal keys mean equal contents. It never fails: an entry that
// cannot be read or written is built again.
type cache struct {
	dir        string // empty if the cache is off
	maxBytes   int64
	maxEntries int
}

// An entry is a compiler's output, and what it said.
type entry struct {
	data []byte
	log  string
}

// An entry's file holds entryMagic, a digest of the key and the rest, the log's length, the log and the data.
const entryMagic = "wavetank cache 1\n"

func openCache(dir string) cache {
	c := cache{dir: cmp.Or(dir, os.Getenv("WAVETANK_CACHE")), maxBytes: 512 << 20, maxEntries: 4096}
	if c.dir == "off" {
		c.dir = ""
	} else if own := userCache(); c.dir == "" && own != "" {
		c.dir = filepath.Join(own, "compile")
	}
	return c
}

// userCache returns Wavetank's part of the user's cache folder, or "".
func userCache() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "wavetank")
}

func (c cache) path(k key) string { return filepath.Join(c.dir, hex.EncodeToString(k[:])+".entry") }

func entryHeader(k key, body []byte) []byte {
	digest := keyOf(string(k[:]), string(body))
	return append([]byte(entryMagic), digest[:]...)
}

func (c cache) get(k key) (entry, bool) {
	const headerSize = len(entryMagic) + len(k)
	if c.dir == "" {
		return entry{}, false
	}
	file, err := atomicfile.Read(c.path(k), c.maxBytes)
	if err != nil || len(file) < headerSize || !bytes.HasPrefix(file, entryHeader(k, file[headerSize:])) {
		return entry{}, false
	}
	logSize, n := binary.Uvarint(file[headerSize:])
	if n <= 0 || logSize > uint64(len(file)-headerSize-n) {
		return entry{}, false
	}
	_ = os.Chtimes(c.path(k), time.Time{}, time.Now()) // for trim
	rest := file[headerSize+n:]
	return entry{data: rest[logSize:], log: string(rest[:logSize])}, true
}

func (c cache) put(k key, e entry) {
	body := slices.Concat(binary.AppendUvarint(nil, uint64(len(e.log))), []byte(e.log), e.data)
	file := append(entryHeader(k, body), body...)
	if c.dir == "" || int64(len(file)) > c.maxBytes {
		return
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return
	}
	_ = atomicfile.Write(c.path(k), file)
	c.trim()
}

// The folder may be one that the user keeps other things in. A draft is what a killed writer leaves.
var (
	entryName = regexp.MustCompile(`^[0-9a-f]{64}\.entry$`)
	draftName = regexp.MustCompile(`^\.wavetank-[A-Z2-7]+$`)
)

// trim removes the entries that were used longest ago, until the rest are within the limits.
func (c cache) trim() {
	listing, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, file := range listing {
		switch info, err := file.Info(); {
		case err != nil: // another process has removed it
		case entryName.MatchString(file.Name()):
			entries = append(entries, info)
		case draftName.MatchString(file.Name()) && time.Since(info.ModTime()) > time.Hour:
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for i, info := range entries {
		total += info.Size()
		if total > c.maxBytes || i >= c.maxEntries {
			_ = os.Remove(filepath.Join(c.dir, info.Name()))
		}
	}
}
