package npy

import "testing"

func TestUsualTolerance(t *testing.T) {
	i32, _ := TypeNamed("i32")
	for _, c := range []struct {
		Type
		got, want string
		differ    int
	}{
		{F32, "0 0 0", "5e-7 4e-7 6e-7", 3},
		{F16, "0 0", "5e-7 5e-7", 2},
		{BF16, "0 0", "5e-7 5e-30", 2},
		{F64, "0 0", "1e-300 2e-300", 2},
		{F32, "5.00002e-7", "5e-7", 0},
		{F16, "5e-7 0", "5e-7 1e-9", 0}, // both are rounded as well as can be

		// Terms cancel.
		{F32, "1 2 5e-7", "1 2 0", 0},
		{F32, "1e6 2e6 0.5", "1e6 2e6 0", 0},
		{F32, "1 1e-7 -1e-7 1", "1 0 0 1", 0},
		{F16, "1 2 5e-5", "1 2 0", 0},
		{F32, "1e-9 2e-9 1e-10", "1e-9 2e-9 0", 1},
		{F32, "0 1e-20", "0 0", 1},

		// Huge values hide nothing.
		{F32, "1e30 0 0", "1e30 1 2", 2},
		{F32, "1e30 1 1", "1e30 0 0", 2},
		{F32, "-1e9 -1e9 -1e9 0", "-1e9 -1e9 -1e9 1", 1},
		{F32, "inf nan -inf 0", "inf nan -inf 5e-7", 1},
		{F32, "3e38 inf 1 nan", "inf -inf nan 1", 4},
		{i32, "1000000 1", "1000001 0", 2},
	} {
		got, err := parseText("got", c.got, c.Type, MaxBytes)
		want, other := parseText("want", c.want, F64, MaxBytes)
		if err != nil || other != nil {
			t.Fatal(err, other)
		}
		if count, _ := got.Differences(want, ToleranceFor(c.Type, want, c.UsualRelative()), 0); count != c.differ {
			t.Errorf("in %v, %d of %s differ from %s, want %d", c.Type, count, c.got, c.want, c.differ)
		}
	}
}
