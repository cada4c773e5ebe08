package commandlog

import (
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// MaxCommand is the limit for the text of one command. It also bounds how deep the shell's syntax can nest.
const MaxCommand = 16 << 10

var errTooLong = fmt.Errorf("the command is longer than %d KiB", MaxCommand>>10)

// shellWords returns the arguments that a shell would give to a program whose name precedes a text, and whether an
// operator such as | or ; ends them. Nothing is run or expanded.
func shellWords(text string) (words []string, ended bool, err error) {
	if len(text) > MaxCommand {
		return nil, false, errTooLong
	}
	text = "program " + strings.TrimSpace(text)
	// A quote that was opened before the program's name has no partner here, and what follows && may be missing.
	parser := syntax.NewParser(syntax.RecoverErrors(2))
	var first *syntax.Stmt
	for statement, failure := range parser.StmtsSeq(strings.NewReader(text)) {
		if first == nil && err == nil { // the rest is another program's
			first, err = statement, failure
		}
	}
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		err = errors.New(e.Text) // its position is not one in the log
	}
	if err != nil {
		return nil, false, fmt.Errorf("this is no command for a shell: %w", err)
	}
	call, ended := firstCall(first)
	if call == nil {
		return nil, false, errors.New("this is no command for a shell")
	}
	from := func(n syntax.Node) string { return text[min(int(n.Pos().Offset()), len(text)):] }
	for _, word := range call.Args[1:] {
		literal, ok := unquote(word.Parts)
		if !ok {
			return nil, false, fmt.Errorf("only a shell can expand what starts at %.30q: write the value out", from(word))
		}
		last := word.Parts[len(word.Parts)-1]
		isOpen := last.End().IsRecovered()
		if isOpen && len(from(last)) > 1 {
			return nil, false, fmt.Errorf("the quote at %.30q is not closed", from(last))
		}
		if literal != "" || !isOpen {
			words = append(words, literal)
		}
	}
	return words, ended, nil
}

func firstCall(s *syntax.Stmt) (call *syntax.CallExpr, ended bool) {
	if chain, ok := s.Cmd.(*syntax.BinaryCmd); ok {
		call, _ = firstCall(chain.X)
		return call, true
	}
	call, _ = s.Cmd.(*syntax.CallExpr)
	return call, s.Semicolon.IsValid()
}

// unquote fails on a variable, or any other expansion.
func unquote(parts []syntax.WordPart) (text string, ok bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.DblQuoted:
			inner, ok := unquote(part.Parts)
			if !ok {
				return "", false
			}
			text += inner
		default:
			return "", false
		}
	}
	return text, true
}
