package compile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/testenv"
)

func TestADamagedEntryIsAMiss(t *testing.T) {
	c, k := openCache(t.TempDir()), keyOf("k")
	c.put(keyOf("other"), entry{[]byte("another's"), ""})
	c.put(k, entry{[]byte("data"), "log"})
	if e, found := c.get(k); !found || string(e.data) != "data" || e.log != "log" {
		t.Fatalf("got %q, %v", e, found)
	}
	sound, err := os.ReadFile(c.Path(k))
	testenv.Check(t, err)
	misplaced, err := os.ReadFile(c.Path(keyOf("other")))
	testenv.Check(t, err)
	damaged := [][]byte{misplaced, append(bytes.Clone(sound), 0)}
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1
		damaged = append(damaged, flipped, sound[:i])
	}
	for _, file := range damaged {
		writeFile(t, c.Path(k), string(file))
		if _, found := c.get(k); found {
			t.Errorf("took %q", file)
		}
	}
}

func limitedCache(t *testing.T, bytes int64, entries int) cache {
	c := openCache(t.TempDir())
	c.MaxBytes, c.MaxEntries = bytes, entries
	return c
}

func TestTheCacheDropsWhatWasUsedLongestAgo(t *testing.T) {
	for _, c := range []cache{limitedCache(t, 3500, 100), limitedCache(t, 1<<20, 3)} {
		foreign := writeFile(t, filepath.Join(c.Dir, "notes.txt"), string(make([]byte, 5000)))
		for i, name := range []string{"a", "b", "c"} {
			c.put(keyOf(name), entry{data: make([]byte, 1000)})
			testenv.Check(t, os.Chtimes(c.Path(keyOf(name)), time.Time{}, time.Unix(int64(1000+i), 0)))
		}
		c.get(keyOf("a"))
		c.put(keyOf("d"), entry{data: make([]byte, 1000)})
		for name, want := range map[string]bool{"a": true, "b": false, "c": true, "d": true} {
			if _, found := c.get(keyOf(name)); found != want {
				t.Errorf("%+v holds %s: %v", c, name, found)
			}
		}
		if !exists(foreign) {
			t.Error("removed a file that is not the cache's")
		}
	}
}

func TestRacingUsersSeeOnlyWholeEntries(t *testing.T) {
	c := limitedCache(t, 1<<20, 3)
	var users sync.WaitGroup
	for user := range 8 {
		users.Go(func() {
			for i := range 40 {
				name := fmt.Sprint((user + i) % 5)
				want := bytes.Repeat([]byte(name), 20000)
				if e, found := c.get(keyOf(name)); found && !bytes.Equal(e.data, want) {
					t.Errorf("entry %s is wrong", name)
				}
				c.put(keyOf(name), entry{data: want})
			}
		})
	}
	users.Wait()
	if left := filesIn(c.Dir, "*"); len(left) == 0 || len(left) > 3 {
		t.Errorf("left %q", left)
	}
}

func TestOnlyAbandonedDraftsAreRemoved(t *testing.T) {
	c := openCache(t.TempDir())
	abandoned := writeFile(t, filepath.Join(c.Dir, ".wavetank-OLD"), "")
	fresh := writeFile(t, filepath.Join(c.Dir, ".wavetank-NEW"), "")
	testenv.Check(t, os.Chtimes(abandoned, time.Time{}, time.Now().Add(-24*time.Hour)))
	c.put(keyOf("k"), entry{})
	if exists(abandoned) || !exists(fresh) {
		t.Errorf("left %q", filesIn(c.Dir, ".*"))
	}
}

func TestWhereTheCacheIs(t *testing.T) {
	user, err := os.UserCacheDir()
	testenv.Check(t, err)
	for _, c := range []struct{ field, variable, want string }{
		{"", "", user + "/wavetank/compile"},
		{"", "/variable", "/variable"},
		{"/field", "/variable", "/field"},
		{"", "off", ""},
		{"off", "/variable", ""},
	} {
		t.Setenv("WAVETANK_CACHE", c.variable)
		if got := openCache(c.field).Dir; got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
