package llvmoptions

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/wavetank/wavetank/compile"
	"github.com/wavetank/wavetank/internal/testenv"
)

func TestMeasuringCorrectsATable(t *testing.T) {
	const wrong = `{"version": 1, "options": {"-amdgpu-no-such-option": {
		"22": {"accepted": true, "diagnostic": "", "compiler": "a guess"}}}}`
	compiler := testenv.Tool(t, "clang-22")
	path := filepath.Join(t.TempDir(), "options.json")
	testenv.Check(t, os.WriteFile(path, []byte(wrong), 0o666))
	table := TableFile(path)

	if err := table.Check(io.Discard, []string{compiler}); !strings.Contains(fmt.Sprint(err), "options measure") {
		t.Errorf("a check of the wrong table gives %v", err)
	}
	testenv.Check(t, table.Measure(io.Discard, compile.Config{Compiler: compiler, Cache: "off"}))
	testenv.Check(t, table.Check(io.Discard, []string{compiler}))
	var out strings.Builder
	testenv.Check(t, table.Show(&out))
	if !strings.Contains(out.String(), "-amdgpu-no-such-option  22    refused") {
		t.Errorf("the table is\n%s", &out)
	}
}
