package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"slices"

	"github.com/dustin/go-humanize"
)

// plot is a line chart with logarithmic axes. A line's group decides its colour, and its variant its dashes.
type plot struct {
	xLabel, yLabel string
	lines          []*line
}

type line struct {
	group, variant string
	// points are the logarithms of x and y.
	points [][2]float64
}

func (p *plot) add(group, variant string, x, y float64) {
	if x <= 0 || y <= 0 {
		return
	}
	i := slices.IndexFunc(p.lines, func(l *line) bool { return l.group == group && l.variant == variant })
	if i < 0 {
		i, p.lines = len(p.lines), append(p.lines, &line{group: group, variant: variant})
	}
	p.lines[i].points = append(p.lines[i].points, [2]float64{math.Log10(x), math.Log10(y)})
}

// decades returns the whole powers of ten that enclose the points along an axis.
func (p *plot) decades(axis int) (lo, hi float64) {
	lo, hi = math.Inf(1), math.Inf(-1)
	for _, l := range p.lines {
		for _, point := range l.points {
			lo, hi = min(lo, math.Floor(point[axis])), max(hi, math.Ceil(point[axis]))
		}
	}
	return lo, max(hi, lo+1)
}

// place returns a name's position among those seen so far.
func place(seen *[]string, name string) int {
	if !slices.Contains(*seen, name) {
		*seen = append(*seen, name)
	}
	return slices.Index(*seen, name)
}

func (p *plot) svg() []byte {
	const left, top, width, height, legendWidth, bottom = 70, 30, 480, 320, 290, 50
	colours, dashes := []string{"#c2410c", "#0369a1", "#64748b", "#15803d"}, []string{"6 4", "none", "2 3"}
	var body bytes.Buffer
	text := func(x, y float64, anchor, s string) {
		fmt.Fprintf(&body, `<text x="%.0f" y="%.0f" text-anchor="%s">%s</text>`+"\n", x, y, anchor, html.EscapeString(s))
	}
	stroke := func(points, colour, dash string, weight int) {
		fmt.Fprintf(&body, `<polyline points="%s" fill="none" stroke="%s" stroke-dasharray="%s" stroke-width="%d"/>`+"\n", points, colour, dash, weight)
	}
	at := func(x, y float64) string { return fmt.Sprintf("%.1f,%.1f ", x, y) }
	xLo, xHi := p.decades(0)
	yLo, yHi := p.decades(1)
	toX := func(x float64) float64 { return left + width*(x-xLo)/(xHi-xLo) }
	toY := func(y float64) float64 { return top + height*(yHi-y)/(yHi-yLo) }
	for x := xLo; x < xHi+1; x++ {
		stroke(at(toX(x), top)+at(toX(x), top+height), "#e2e8f0", "none", 1)
		text(toX(x), top+height+16, "middle", humanize.Commaf(math.Pow10(int(x))))
	}
	for y := yLo; y < yHi+1; y++ {
		stroke(at(left, toY(y))+at(left+width, toY(y)), "#e2e8f0", "none", 1)
		text(left-6, toY(y)+4, "end", humanize.Commaf(math.Pow10(int(y))))
	}
	text(left+width/2, top+height+38, "middle", p.xLabel)
	text(10, top-14, "start", p.yLabel)
	var groups, variants []string
	for i, l := range p.lines {
		colour, dash, points := colours[place(&groups, l.group)%len(colours)], dashes[place(&variants, l.variant)%len(dashes)], ""
		for _, point := range l.points {
			points += at(toX(point[0]), toY(point[1]))
			fmt.Fprintf(&body, `<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`+"\n", toX(point[0]), toY(point[1]), colour)
		}
		stroke(points, colour, dash, 2)
		y := float64(top + 10 + 20*i)
		stroke(at(left+width+20, y)+at(left+width+50, y), colour, dash, 2)
		text(left+width+58, y+4, "start", l.group+", "+l.variant)
	}
	return svgDocument(left+width+legendWidth, top+height+bottom, body.Bytes())
}
