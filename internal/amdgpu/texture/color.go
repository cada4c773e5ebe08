package texture

import "math"

// FromSRGB returns the linear intensity of a component in sRGB. Both run from 0 to 1.
func FromSRGB(x float64) float64 {
	if x <= 0.04045 {
		return x / 12.92
	}
	return math.Pow((x+0.055)/1.055, 2.4)
}

// ToSRGB is the inverse of [FromSRGB].
func ToSRGB(x float64) float64 {
	if x <= 0.0031308 {
		return x * 12.92
	}
	return float64(1.055*math.Pow(x, 1/2.4)) - 0.055
}
