// Package engine runs waves.
package engine
