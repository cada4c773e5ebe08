package settings

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

// Size is a number of bytes.
type Size uint64

// Units of size.
const (
	KiB Size = 1 << (10 * (iota + 1))
	MiB
	GiB
	TiB
)

// prefixes holds the units' first letters, by rising power of 1024.
const prefixes = "KMGT"

var sizePattern = regexp.MustCompile(`^([0-9]{1,20}(?:\.[0-9]{1,20})?|\.[0-9]{1,20})` + // the number
	`[\s\p{Zs}]*(?:([` + prefixes + `])I?)?(?:B|BYTES?)?$`) // the unit

// ParseSize reads a size such as "8G", "8GiB", "1.5 gb" or "4096". As on a
// GPU's data sheet, every unit is a power of 1024.
func ParseSize(text string) (Size, error) {
	match := sizePattern.FindStringSubmatch(strings.ToUpper(trimPasted(text)))
	if match == nil && strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size, since a comma can mean two things: write it like 1.5G or 1500M", text)
	}
	if match == nil {
		return 0, fmt.Errorf("%q is not a size: write it like 512M, 8G or 1.5GiB", text)
	}
	number, prefix := match[1], match[2]
	unit := int64(1)
	if prefix != "" {
		unit = int64(KiB) << (10 * strings.Index(prefixes, prefix))
	}
	exact, _ := new(big.Rat).SetString(number) // the pattern admits only decimals
	exact.Mul(exact, big.NewRat(unit, 1))
	bytes := new(big.Int).Quo(exact.Num(), exact.Denom())
	if !bytes.IsUint64() {
		return 0, fmt.Errorf("%q is too large a size", text)
	}
	return Size(bytes.Uint64()), nil
}

// String spells s exactly, in the largest unit that divides it.
func (s Size) String() string {
	unit := "B"
	for i := 0; i < len(prefixes) && s != 0 && s%KiB == 0; i++ {
		s /= KiB
		unit = prefixes[i:i+1] + "iB"
	}
	return fmt.Sprintf("%d %s", uint64(s), unit)
}

// OptionalSize is a size of which 0 is a choice like any other.
type OptionalSize struct {
	Size
	Given bool
}

func parsePoolSize(text string) (OptionalSize, error) {
	size, err := ParseSize(text)
	if err == nil && size > MaxMemory {
		err = fmt.Errorf("%q is past the limit of %v", text, MaxMemory)
	}
	return OptionalSize{size, true}, err
}
