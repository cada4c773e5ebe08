package suite

import (
	"encoding/xml"
	"fmt"
	"slices"
)

type (
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitTotals
		Suite junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		junitTotals
		Cases []junitCase `xml:"testcase"`
	}
	junitTotals struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Skipped  int    `xml:"skipped,attr"`
		Seconds  string `xml:"time,attr"`
	}
	junitCase struct {
		Name    string       `xml:"name,attr"`
		Class   string       `xml:"classname,attr"`
		Seconds string       `xml:"time,attr"`
		Failure *junitReason `xml:"failure"`
		Skipped *junitReason `xml:"skipped"`
	}
	junitReason struct {
		Message string `xml:"message,attr"`
	}
)

// JUnit returns the results as the XML that CI systems show.
func (results Results) JUnit() []byte {
	var cases []junitCase
	var seconds float64
	for _, r := range results {
		c := junitCase{Name: r.Name, Class: Name, Seconds: fmt.Sprintf("%.3f", r.Time.Seconds())}
		switch r.Outcome {
		case Failed:
			c.Failure = &junitReason{r.Reason}
		case Skipped:
			c.Skipped = &junitReason{r.Reason}
		}
		cases = append(cases, c)
		seconds += r.Time.Seconds()
	}
	totals := junitTotals{
		Name: Name, Tests: len(results), Failures: results.Count(Failed), Skipped: results.Count(Skipped),
		Seconds: fmt.Sprintf("%.3f", seconds),
	}
	suites := junitSuites{junitTotals: totals, Suite: junitSuite{totals, cases}}
	text, _ := xml.MarshalIndent(suites, "", " ") // these types always marshal
	return slices.Concat([]byte(xml.Header), text, []byte("\n"))
}
