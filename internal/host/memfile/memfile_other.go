//go:build !linux

package memfile

import "errors"

// Create fails on this host.
func Create(string, uint64) (*File, error) { return nil, errors.ErrUnsupported }

// Open fails on this host.
func Open(_, _ int) (*File, error) { return nil, errors.ErrUnsupported }

// Duplicate fails on this host.
func (*File) Duplicate() (int, error) { return -1, errors.ErrUnsupported }
