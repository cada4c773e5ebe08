// Package message prints Wavetank's own messages. They go to standard error after "wavetank:", which sets them
// apart from a command's results and from what the user's program prints.
package message

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
)

func say(text string) { fmt.Fprintln(os.Stderr, "wavetank:", text) }

// Error prints an error, or a warning.
func Error(err error) { say(err.Error()) }

var noted = map[string]bool{}

// Note tells the user something, unless it has been said before. Only one goroutine at a time may call it.
func Note(text string) {
	if !noted[text] {
		say(text)
	}
	noted[text] = true
}

// Logger returns one that prints what a library logs as our own messages, from level Info up or at all levels.
func Logger(debug bool) *slog.Logger { return slog.New(handler{debug}) }

// handler keeps no groups or attributes, since the libraries use none.
type handler struct{ debug bool }

func (h handler) Enabled(_ context.Context, l slog.Level) bool { return h.debug || l > slog.LevelDebug }
func (h handler) WithAttrs([]slog.Attr) slog.Handler           { return h }
func (h handler) WithGroup(string) slog.Handler                { return h }

func (handler) Handle(_ context.Context, r slog.Record) error {
	var attributes []string
	for a := range r.Attrs {
		attributes = append(attributes, a.String())
	}
	text := r.Message
	if attributes != nil {
		text += "; " + strings.Join(attributes, " ")
	}
	say(text)
	return nil
}
