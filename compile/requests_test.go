package compile

import (
	"fmt"
	"slices"
	"testing"

	"github.com/wavetank/wavetank/internal/testenv"
)

func kernelWith(name, attributes string) string {
	const format = "define amdgpu_kernel void @%s({i32, i32} %%pair,\n i32 %%n) %s {\n ret void\n}\n"
	return fmt.Sprintf(format, name, attributes)
}

const (
	noAGPRs   = `"amdgpu-agpr-alloc"="0,0"`
	someAGPRs = `"amdgpu-agpr-alloc"="16,256"`
)

func TestKernelsAskForVGPRForm(t *testing.T) {
	plain := kernelWith("plain", "")
	for module, want := range map[string]string{
		plain + kernelWith("k", noAGPRs):                                                             "k",
		plain + kernelWith(`"k; 2"`, noAGPRs):                                                        "k; 2",
		plain + kernelWith("k", `"amdgpu-agpr-alloc"="0"`):                                           "k",
		plain + kernelWith("k", someAGPRs+` "amdgpu-mfma-vgpr-form"`):                                "k",
		plain + kernelWith("k", "#10") + "attributes #10 = {\n nounwind " + noAGPRs + " }":           "k",
		kernelWith("k", "#1") + "attributes #1 = { nounwind }\nattributes #10 = { " + noAGPRs + " }": "",
		kernelWith("k", someAGPRs):                                                                   "",
		kernelWith("k", `"amdgpu-mfma-vgpr-form"="false"`):                                           "",
		kernelWith("k", "; "+noAGPRs+"\n"):                                                           "",
		kernelWith("k", `"amdgpu-agpr-alloc"="0"`) + kernelWith("other", someAGPRs):                  "",
	} {
		j, err := newJob(Config{}, []Source{{Name: "m.ll", Text: []byte(module)}})
		testenv.Check(t, err)
		if j.askers[vgprForm] != want || slices.Contains(j.options.backend, vgprForm) != (want != "") {
			t.Errorf("%s\ngot %v and %v, want %q", module, j.askers, j.options.backend, want)
		}
	}
}

func TestContraryRequestsAreRefused(t *testing.T) {
	asks := Source{Name: "a.ll", Text: []byte(kernelWith("lean", noAGPRs))}
	declines := Source{Name: "b.ll", Text: []byte(kernelWith("wide", someAGPRs))}
	mustSay(t, mustRefuse(t, Check(t.Context(), Config{}, asks, declines), Malformed), "lean", "would also change wide")
	both := Source{Name: "c.bc", Text: testenv.Run(t, slices.Concat(asks.Text, declines.Text), "llvm-as-22", "-o", "-")}
	mustSay(t, mustRefuse(t, Check(t.Context(), Config{}, both), Malformed), "would also change a function of c.bc")
	off := Config{Options: []string{"-mllvm", vgprForm + "=false"}}
	mustSay(t, mustRefuse(t, Check(t.Context(), off, asks), Malformed), "lean", "turns off")
}

func TestBitcodeAsksToo(t *testing.T) {
	t.Parallel()
	for attributes, want := range map[string]preference{
		noAGPRs: wantsVGPRs, someAGPRs: wantsAGPRs, `"amdgpu-mfma-vgpr-form"`: wantsVGPRs,
		`"amdgpu-mfma-vgpr-form"="false"`: indifferent, "nounwind": indifferent,
		`"amdgpu-agpr-alloc"="0"`: needsNone, `"amdgpu-agpr-alloc"="0,8"`: wantsAGPRs,
	} {
		// Padding moves the attributes to other bit offsets.
		for _, padding := range []string{"", `"a"`, `"a"="b"`, `"a" "a0"="b"`, `"a"="b" "a0"="bc" nounwind`} {
			module := testenv.Run(t, []byte(kernelWith("k", padding+" "+attributes)), "llvm-as-22", "-o", "-")
			got := indifferent
			for _, f := range (Source{Name: "m.bc", Text: module, Language: LLVMIR}).preferences() {
				got = f.preference
			}
			if got != want {
				t.Errorf("%s %s: got %v, want %v", padding, attributes, got, want)
			}
		}
	}
}
