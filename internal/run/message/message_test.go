package message

import (
	"errors"
	"testing"

	"github.com/wavetank/wavetank/internal/run/message/messagetest"
)

func TestANoteIsGivenOnceAndAnErrorEachTime(t *testing.T) {
	clear(noted)
	got := messagetest.Capture(t, func() {
		for range 2 {
			Note("a note")
			Error(errors.New("an error"))
		}
	})
	if want := "wavetank: a note\nwavetank: an error\nwavetank: an error\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestLogger(t *testing.T) {
	got := messagetest.Capture(t, func() {
		Logger(false).Debug("hidden")
		Logger(false).Warn("no model", "folder", "m", "tries", 2)
		Logger(true).Debug("result hit")
	})
	if want := "wavetank: no model; folder=m tries=2\nwavetank: result hit\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
