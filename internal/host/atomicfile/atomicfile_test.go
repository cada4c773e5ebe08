package atomicfile

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/wavetank/wavetank/internal/testenv"
)

const (
	writerVariable = "WAVETANK_TEST_WRITE"
	size           = 4 << 20
)

// Given a file's name, the test binary fills that with one letter after another until it is killed.
func TestMain(m *testing.M) {
	for path, letter := os.Getenv(writerVariable), byte(0); path != ""; letter++ {
		fmt.Println(Write(path, bytes.Repeat([]byte{letter}, size)))
	}
	m.Run()
}

func TestAKilledWriterLeavesAWholeFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	for round := range 20 {
		writer := exec.CommandContext(t.Context(), os.Args[0])
		writer.Env = append(os.Environ(), writerVariable+"="+path)
		said, err := writer.StdoutPipe()
		testenv.Check(t, err)
		testenv.Check(t, writer.Start())
		first, _ := bufio.NewReader(said).ReadString('\n')
		time.Sleep(time.Duration(round) * 300 * time.Microsecond)
		testenv.Check(t, writer.Process.Kill())
		_ = writer.Wait() // it was killed
		data, err := os.ReadFile(path)
		if err != nil || len(data) != size || bytes.Count(data, data[:1]) != size {
			t.Fatalf("round %d left %d bytes, %v; the first write gave %s", round, len(data), err, first)
		}
	}
}

func TestAFileKeepsItsLinkAndItsPrivacy(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.Check(t, os.WriteFile("file", nil, 0o600))
	testenv.Check(t, os.Symlink("file", "link"))
	testenv.Check(t, Write("link", []byte("new")))
	if info, err := os.Stat("file"); err != nil || info.Size() != 3 || info.Mode() != 0o600 {
		t.Errorf("got %+v, %v", info, err)
	}
}
