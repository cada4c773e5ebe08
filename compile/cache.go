package compile

import (
	"encoding/binary"
	"slices"

	"github.com/wavetank/wavetank/internal/host/diskcache"
)

// A cache holds what compilers have made and said. Equal keys mean equal contents.
type cache struct{ diskcache.Cache }

// An entry is a compiler's output, and what it said. Its body holds the log's length, the log and the data.
type entry struct {
	data []byte
	log  string
}

func openCache(dir string) cache {
	return cache{diskcache.Cache{
		Dir: diskcache.Dir(dir), Magic: "wavetank cache 1\n", MaxBytes: 512 << 20, MaxEntries: 4096,
	}}
}

func (c cache) get(k key) (entry, bool) {
	body, _ := c.Get(k)
	logSize, n := binary.Uvarint(body)
	if n <= 0 || logSize > uint64(len(body)-n) {
		return entry{}, false
	}
	return entry{data: body[n:][logSize:], log: string(body[n:][:logSize])}, true
}

func (c cache) put(k key, e entry) {
	c.Put(k, slices.Concat(binary.AppendUvarint(nil, uint64(len(e.log))), []byte(e.log), e.data))
	c.Trim()
}
