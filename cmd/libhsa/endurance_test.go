//go:build full && linux && amd64

package main

func init() { endurance = map[string]uint64{"cycles": 1000, "launches": 1_000_000} }
