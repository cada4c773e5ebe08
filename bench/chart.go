package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// legends has the groups that the chart shows.
var legends = map[group]struct{ peer, colour string }{
	portable: {"PoCL", "#1f77b4"},
	tuned:    {"C, tuned on", "#2c9a5b"},
	heldOut:  {"C, held out", "#8a5cb8"},
	product:  {"OpenBLAS", "#d9822b"},
}

// chart draws each kernel's speed against its peer as a bar on a logarithmic axis, with its interval.
func (r results) chart() []byte {
	const width, margin, top, pitch = 720, 170, 56, 22
	const least, most = 1.0 / 32, 32.0
	x := func(speed float64) float64 {
		return margin + (width-margin-50)*math.Log(min(max(speed, least), most)/least)/math.Log(most/least)
	}

	var bars strings.Builder
	y := top
	for _, c := range r.Comparisons {
		p := c.speedup(subject, peer)
		legend, shown := legends[c.group]
		if p == nil || !shown {
			continue
		}
		speed := geometricMean(p)
		label := html.EscapeString(c.Kernel) + " / " + legend.peer
		fmt.Fprintf(&bars, `<text x="%d" y="%d" text-anchor="end">%s</text>`+"\n", margin-10, y+12, label)
		fmt.Fprintf(&bars, `<path d="M%.1f %dH%.1f" stroke="%s" stroke-width="16"/>`+"\n",
			x(1), y+8, x(speed.Value), legend.colour)
		fmt.Fprintf(&bars, `<path d="M%.1f %dH%.1f" stroke="#222"/>`+"\n", x(speed.Low), y+8, x(speed.High))
		fmt.Fprintf(&bars, `<text x="%.1f" y="%d">%.2f</text>`+"\n", x(max(speed.High, 1))+6, y+12, speed.Value)
		y += pitch
	}

	const title = "Speed of GPU machine code on Wavetank, against native code for the CPU"
	caption := fmt.Sprintf("%s, threads: %d. Higher is faster. Lines are 95%% intervals.", r.CPU, r.Threads)
	svg := fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d"`, width, y+28)
	svg = fmt.Appendln(svg, ` font-family="sans-serif" font-size="12">`)
	svg = fmt.Appendf(svg, `<rect width="100%%" height="100%%" fill="#fff"/>`+"\n")
	svg = fmt.Appendf(svg, `<text x="12" y="22" font-size="15">%s</text>`+"\n", title)
	svg = fmt.Appendf(svg, `<text x="12" y="40" fill="#555">%s</text>`+"\n", html.EscapeString(caption))
	for speed := least; speed <= most; speed *= 2 {
		svg = fmt.Appendf(svg, `<path d="M%.1f %dV%d" stroke="#ddd"/>`, x(speed), top-4, y)
		svg = fmt.Appendf(svg, `<text x="%.1f" y="%d" text-anchor="middle">%g×</text>`+"\n", x(speed), y+16, speed)
	}
	return fmt.Appendf(svg, "%s</svg>\n", &bars)
}
