//go:build !(linux && amd64)

package jit

import "errors"

const canInstall = false

type arena struct{}

func (*arena) install([]byte) ([]byte, error) { return nil, errors.ErrUnsupported }
func (*arena) close()                         {}
