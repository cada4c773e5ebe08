package main

import (
	"os"

	"github.com/wavetank/wavetank/internal/run/record"
	"github.com/wavetank/wavetank/internal/run/settings"
)

// environment returns the program's variables. Of two with one name, the later counts.
func environment(s settings.Settings, preload, records string) []string {
	env := append(os.Environ(),
		"LD_PRELOAD="+preloading(os.Getenv("LD_PRELOAD"), preload),
		// AddressSanitizer wants to be first so that its malloc is used, and our library has none.
		"ASAN_OPTIONS=verify_asan_link_order=0:"+os.Getenv("ASAN_OPTIONS"),
		record.DirVariable+"="+records)
	s.Stats, s.Report = "", "" // this run writes the reports; a run inside it must not
	for _, o := range settings.Options() {
		// Even an empty value matters if it overrides one, as --engine auto may.
		if value := o.Get(&s); value != os.Getenv(o.Variable()) {
			env = append(env, o.Variable()+"="+value)
		}
	}
	return env
}
