package main

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAClientsTimesCountOnlyIfItsResultsAreRight(t *testing.T) {
	const table = "Is supported 2\n[0]:m,us,CPU-us,norm_error,atol\n    9,1500,7,2e-07,1\n" +
		"M,us,norm_error_1\n9, 2.5,ERROR\nWinner: \n[0]:m,us,norm_error\n9,1500,0\n"
	got, err := timesIn(strings.Replace(table, "ERROR", "0", 1), f32)
	if want := []time.Duration{1500 * time.Microsecond, 2500}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
	for _, norm := range []string{"0.001", "nan", "-nan", "failed"} {
		if _, err := timesIn(strings.Replace(table, "ERROR", norm, 1), f32); err == nil {
			t.Errorf("an error of %s passed", norm)
		}
	}
	if _, err := timesIn("m,us\n9,1500\n", f32); err == nil {
		t.Error("a time without a verdict passed")
	}
}

func TestTrialsAreSummedUpByFigure(t *testing.T) {
	figures := summariseTrials([]trial{{"first", "a", 8}, {"second", "b", 3}, {"first", "c", 2}})
	var got []string
	for _, f := range figures {
		got = append(got, f.String())
	}
	want := []string{"first: 4.00 [2.00, 8.00], least 2.00 (c)", "second: 3.00 [3.00, 3.00], least 3.00 (b)"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
