package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// unit says what a figure is, and which way is better.
type unit struct {
	name      string
	direction int // 1 if more is better, -1 if less is, and 0 for a figure that is not ranked.
}

var (
	perSecond    = unit{"per second", 1}
	seconds      = unit{"seconds", -1}
	milliseconds = unit{"ms", -1}
	mebibytes    = unit{"MiB", -1}
	percent      = unit{"%", 0}
)

// table holds every sample of every load. Its first server is percodb.
type table struct {
	servers []string
	rows    []*row
}

type row struct {
	load    string
	unit    unit
	samples map[string][]float64 // By server.
}

func (t *table) add(load string, u unit, server string, sample float64) {
	i := slices.IndexFunc(t.rows, func(r *row) bool { return r.load == load })
	if i < 0 {
		i, t.rows = len(t.rows), append(t.rows, &row{load, u, map[string][]float64{}})
	}
	t.rows[i].samples[server] = append(t.rows[i].samples[server], sample)
}

func (r *row) median(server string) (float64, bool) {
	sorted := slices.Sorted(slices.Values(r.samples[server]))
	n := len(sorted)
	if n == 0 {
		return 0, false
	}
	return (sorted[(n-1)/2] + sorted[n/2]) / 2, true
}

// ratio is how many times better one server did than another.
func (r *row) ratio(server, other string) (float64, bool) {
	a, _ := r.median(server)
	b, _ := r.median(other)
	if r.unit.direction < 0 {
		a, b = b, a
	}
	return a / b, a > 0 && b > 0 && r.unit.direction != 0
}

func format(f float64) string {
	if f >= 100 {
		return humanize.Comma(int64(f + 0.5))
	}
	return strconv.FormatFloat(f, 'f', 2, 64)
}

func cell(f float64, known bool) string {
	if !known {
		return ""
	}
	return format(f)
}

func (t *table) markdown() []byte {
	var out bytes.Buffer
	line := func(cells []string) { out.WriteString("| " + strings.Join(cells, " | ") + " |\n") }
	head := append([]string{"load", "unit"}, t.servers...)
	for _, peer := range t.servers[1:] {
		head = append(head, "to "+peer)
	}
	line(head)
	line(append([]string{"---", "---"}, slices.Repeat([]string{"---:"}, len(head)-2)...))
	for _, r := range t.rows {
		cells := []string{r.load, r.unit.name}
		for _, server := range t.servers {
			cells = append(cells, cell(r.median(server)))
		}
		for _, peer := range t.servers[1:] {
			cells = append(cells, cell(r.ratio(t.servers[0], peer)))
		}
		line(cells)
	}
	if len(t.servers) > 1 {
		out.WriteString("\nFigures are medians. A ratio above 1 means that percodb did better.\n")
	}
	return out.Bytes()
}

// chart draws each load as a group of bars, scaled to the group's longest.
func (t *table) chart() []byte {
	const (
		labelWidth, barWidth, valueWidth = 260, 400, 160
		barHeight, gap, margin           = 16, 14, 16
	)
	colours := []string{"#c2410c", "#64748b", "#a8b3c2", "#334155"}
	var body bytes.Buffer
	text := func(x, y int, s string) {
		fmt.Fprintf(&body, `<text x="%d" y="%d">%s</text>`+"\n", x, y+barHeight-4, html.EscapeString(s))
	}
	y := margin
	for _, r := range t.rows {
		if r.unit.direction == 0 {
			continue
		}
		var longest float64
		for _, server := range t.servers {
			median, _ := r.median(server)
			longest = max(longest, median)
		}
		text(margin, y, r.load)
		text(margin, y+barHeight, "("+r.unit.name+")")
		for i, server := range t.servers {
			if median, _ := r.median(server); median > 0 {
				width := int(barWidth * median / longest)
				fmt.Fprintf(&body, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s"/>`+"\n",
					labelWidth, y+i*barHeight, width, barHeight-2, colours[i%len(colours)])
				text(labelWidth+width+6, y+i*barHeight, server+" "+format(median))
			}
		}
		y += max(len(t.servers), 2)*barHeight + gap
	}
	return svgDocument(labelWidth+barWidth+valueWidth, y, body.Bytes())
}

func svgDocument(width, height int, body []byte) []byte {
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="12" fill="#1e293b">
<rect width="100%%" height="100%%" fill="white"/>
%s</svg>
`, width, height, body)
}
