package exec

import (
	"bytes"

	"github.com/percodb/percodb/sqlengine/table"
)

// Skip makes a path give only the first row for each value of its first parts.
type Skip struct {
	// Parts counts them. Those after Ranges.Equal must be decoded.
	Parts int
	// Until, unless negative, is a slot: rows count only once it is not NULL.
	Until int
}

// stepsBeforeSeek is how many entries are passed over before a seek is cheaper.
const stepsBeforeSeek = 12

// skipper reads the spans of a path with a Skip.
type skipper struct {
	*pathState
	// done begins the keys whose row has been given, or is empty.
	done []byte
}

func (p *pathState) linkSkip() {
	s, emit := &skipper{pathState: p}, p.emit
	p.emit = func() error {
		if frame := p.run.Frame; p.Skip.Until < 0 || frame[p.Skip.Until] != nil {
			s.done = append(s.done[:0], p.builder.equal...)
			for _, part := range p.Parts[len(p.Ranges.Equal):p.Skip.Parts] {
				s.done = p.layout.AppendPart(s.done, part, frame[p.scan.First+part.Column])
			}
		}
		return emit()
	}
	p.readSpan = s.readSpan
}

func (s *skipper) readSpan(rest span) error {
	if s.done = s.done[:0]; rest.whole {
		return s.run.visitSpan(s.view(), rest, s.Reverse, s.visit)
	}
	seek, steps := newStopper(), 0
	visit := func(key, value []byte) error {
		if len(s.done) == 0 || !bytes.HasPrefix(key, s.done) {
			steps = 0
			return s.visit(key, value)
		}
		if steps++; steps == stepsBeforeSeek {
			return seek.stop
		}
		return nil
	}
	for {
		more, err := seek.run(func() error { return s.run.visitSpan(s.view(), rest, s.Reverse, visit) })
		switch {
		case !more:
			return err
		case s.Reverse:
			rest.hi = bytes.Clone(s.done)
		default:
			rest.lo = table.PrefixEnd(s.done)
		}
	}
}
