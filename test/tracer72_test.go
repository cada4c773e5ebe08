//go:build full

package test

import (
	"strings"
	"testing"
)

func TestTracersOnHIP72(t *testing.T) {
	t.Parallel()
	tracer := buildTracer(t)
	named, registered := "HSA_TOOLS_LIB="+tracer, "ROCPROFILER_REGISTER_LIBRARY="+tracer
	t.Run("HSA_TOOLS_LIB", func(t *testing.T) { testTracing(t, gfx950, "OnLoad", named) })
	t.Run("rocprofiler-register, which comes first", func(t *testing.T) {
		testTracing(t, gfx950, "rocprofiler-register", named, registered)
	})

	starter := buildStarter(t)
	for name, c := range map[string]struct{ variables, want string }{
		"a tool that is loaded": {"LD_PRELOAD=" + tracer, "attached rocprofiler-register\nrunning"},
		"no tool registers":     {"LD_PRELOAD=librocprofiler-register.so.0 " + named, "attached OnLoad\nrunning"},
		"disabled":              {"HSA_TOOLS_DISABLE_REGISTER=1 " + registered, "running"},
		"both kinds": {
			"HSA_TOOLS_ROCPROFILER_V1_TOOLS=1 " + registered + " " + named,
			"attached rocprofiler-register\nattached OnLoad\nrunning",
		},
	} {
		t.Run(name, func(t *testing.T) {
			line := inTheRoot(t, append(append([]string{"env"}, strings.Fields(c.variables)...), wavetank(t), "run", starter)...)
			o := execute(t, nil, line[0], line[1:]...)
			o.mustSucceed(t)
			if !strings.HasPrefix(o.stdout, c.want) || o.stderr != "" {
				t.Errorf("want %q first: %v", c.want, o)
			}
		})
	}
}
