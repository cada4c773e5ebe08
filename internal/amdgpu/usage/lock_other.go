//go:build !linux

package usage

import (
	"errors"
	"os"
)

// Processes share GPUs only on Linux.

func lockByte(*os.File, int, int16) error { return errors.ErrUnsupported }

func isHeldElsewhere(*os.File, int) bool { return false }
