//go:build full

package testenv

// Full reports whether the slow tests run, and those that need large downloads.
const Full = true
