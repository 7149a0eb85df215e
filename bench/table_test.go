package main

import (
	"encoding/xml"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTableHasMediansAndRatios(t *testing.T) {
	results := table{servers: []string{"percodb", "a<b"}}
	for _, sample := range []float64{9000, 1000, 3000} {
		results.add("reads", perSecond, "percodb", sample)
	}
	results.add("reads", perSecond, "a<b", 1000)
	results.add("reads", perSecond, "a<b", 2000)
	results.add("load", seconds, "percodb", 4)
	results.add("load", seconds, "a<b", 1)
	results.add("start", milliseconds, "percodb", 20)

	require.Contains(t, string(results.markdown()), ""+
		"| reads | per second | 3,000 | 1,500 | 2.00 |\n"+
		"| load | seconds | 4.00 | 1.00 | 0.25 |\n"+
		"| start | ms | 20.00 |  |  |\n")

	var chart struct {
		Shapes []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	require.NoError(t, xml.Unmarshal(results.chart(), &chart))
	var widths []string
	for _, bar := range chart.Shapes[1:] {
		widths = append(widths, bar.Width)
	}
	require.Equal(t, []string{"400", "200", "400", "100", "400"}, widths)
}
