package exec

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/corrections"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
)

// Ranges describes the keys of an index that can match. They are worked out for
// each run, from the values that its operands have then.
type Ranges struct {
	// Equal has one term for each of the first parts, which admits one value.
	Equal []*Term
	// Rest, unless nil, restricts the Width parts after those.
	Rest  *Term
	Width int
}

// TermKind says how a term restricts a part of an index.
type TermKind uint8

// The kinds of term.
const (
	AllOf TermKind = iota
	AnyOf
	EqualTo
	NullSafeEqualTo
	IsNull
	NotNull
	Below
	AtMost
	Above
	AtLeast
	// StartsLike admits what a LIKE pattern with the usual escape may match.
	StartsLike
)

// Term is a condition on the parts of an index.
type Term struct {
	Kind TermKind
	// Terms are those of AllOf or AnyOf.
	Terms []*Term
	// Source, if set, makes AnyOf's one term apply to each row of a subquery.
	Source Node

	// Part is a position in the index. Bound converts the value of Operand.
	Part    int
	Operand sql.Expression
	Bound   func(*sql.Context, any) (any, corrections.Fit, error)
}

// maxBoxes bounds the combinations that AllOf and a subquery may make. Past it a
// term is ignored, which the row filter makes up for.
const maxBoxes = 200_000

// interval is the encodings [lo, hi) of one part. Nil is no bound.
type interval struct {
	lo, hi []byte
	// point means that lo is the one value, and closed that lo is a value.
	point, closed, null bool
}

// intersect narrows i to other, and reports whether anything is left.
func (i *interval) intersect(other interval) bool {
	if i.point || other.point {
		if other.point {
			*i, other = other, *i
		}
		if other.point {
			return bytes.Equal(i.lo, other.lo)
		}
		return bytes.Compare(i.lo, other.lo) >= 0 && (other.hi == nil || bytes.Compare(i.lo, other.hi) < 0)
	}
	if bytes.Compare(other.lo, i.lo) > 0 {
		i.lo, i.closed = other.lo, other.closed
	}
	if other.hi != nil && (i.hi == nil || bytes.Compare(other.hi, i.hi) < 0) {
		i.hi = other.hi
	}
	return i.hi == nil || bytes.Compare(i.lo, i.hi) < 0
}

// span is the keys [lo, hi), or if whole is set just the key lo.
type span struct {
	lo, hi []byte
	whole  bool
}

// spanBuilder turns Ranges into spans. A term evaluates to a list of boxes, each
// an interval for every part of Rest, which it appends to a stack.
type spanBuilder struct {
	holding
	*Ranges
	layout *table.Layout
	index  *catalog.Index
	parts  []catalog.Part
	prefix []byte
	// equal is the prefix and the values of Equal, once built.
	equal []byte

	// arena holds the bytes of intervals and spans.
	arena   []byte
	boxes   []interval
	spans   []span
	sources map[*Term]func() error
}

func newSpanBuilder(r *Run, layout *table.Layout, path *Path) *spanBuilder {
	b := &spanBuilder{Ranges: &path.Ranges, layout: layout, index: path.Index, parts: path.Parts, prefix: table.Prefix(path.Index)}
	b.init(r, b.reset)
	b.linkSources(b.Rest)
	return b
}

func (b *spanBuilder) linkSources(term *Term) {
	if term == nil {
		return
	}
	for _, child := range term.Terms {
		b.linkSources(child)
	}
	if term.Source == nil {
		return
	}
	s, start := newStopper(), 0
	rows := b.run.Attach(term.Source, func() error {
		if len(b.boxes)-start > maxBoxes*b.Width {
			return s.stop
		}
		return b.push(term.Terms[0])
	})
	if b.sources == nil {
		b.sources = map[*Term]func() error{}
	}
	b.sources[term] = func() error {
		start = len(b.boxes)
		tooMany, err := s.run(rows)
		if tooMany {
			b.boxes = b.boxes[:start]
			b.pushBox()
		}
		return err
	}
}

func (b *spanBuilder) reset() {
	b.arena, b.boxes, b.spans = emptied(b.arena, 1), emptied(b.boxes, 56), emptied(b.spans, 56)
	b.release()
}

// join returns the concatenation of some bytes.
func (b *spanBuilder) join(head, tail []byte) []byte {
	start := len(b.arena)
	b.arena = append(append(b.arena, head...), tail...)
	return b.since(start)
}

func (b *spanBuilder) since(start int) []byte { return b.arena[start:len(b.arena):len(b.arena)] }

// after returns the least bytes above all that begin with prefix, or nil if none are.
func (b *spanBuilder) after(prefix []byte) []byte {
	for len(prefix) > 0 && prefix[len(prefix)-1] == 0xff {
		prefix = prefix[:len(prefix)-1]
	}
	if len(prefix) == 0 {
		return nil
	}
	end := b.join(prefix, nil)
	end[len(end)-1]++
	return end
}

func (b *spanBuilder) encode(part int, v any) []byte {
	start := len(b.arena)
	b.arena = b.layout.AppendPart(b.arena, b.parts[part], v)
	return b.since(start)
}

// build returns spans that are in order and do not overlap.
func (b *spanBuilder) build() ([]span, error) {
	b.arena, b.boxes, b.spans = append(b.arena[:0], b.prefix...), b.boxes[:0], b.spans[:0]
	null := false
	for _, term := range b.Equal {
		// A point's encoding is all that it adds to the arena.
		point, ok, err := b.leaf(term)
		if !ok {
			return nil, err
		}
		null = null || point.null
	}
	b.equal = b.since(0)
	if b.Rest == nil {
		b.addSpan(b.equal, null, nil)
		return b.spans, nil
	}
	if err := b.push(b.Rest); err != nil {
		return nil, err
	}
	for box := range slices.Chunk(b.boxes, b.Width) {
		b.addSpan(b.equal, null, box)
	}
	if len(b.spans) <= 1 {
		return b.spans, nil
	}
	b.merge()
	b.release()
	return b.spans, b.grow(len(b.arena) + 56*(cap(b.boxes)+cap(b.spans)))
}

func (b *spanBuilder) addSpan(key []byte, null bool, box []interval) {
	parts := len(b.Equal)
	for ; len(box) > 0 && box[0].point; box = box[1:] {
		key, null = b.join(key, box[0].lo), null || box[0].null
		parts++
	}
	if parts == len(b.parts) && parts > 0 && (!null || !b.index.Unique) && b.index.Kind == catalog.Ordered && b.layout.PartsAreWholeKey(b.index) {
		b.spans = append(b.spans, span{lo: key, whole: true})
		return
	}
	s := span{lo: key}
	if len(box) > 0 && box[0].hi != nil {
		s.hi = b.join(key, box[0].hi)
	} else {
		s.hi = b.after(key)
	}
	// Where a span starts at a value, the next part can raise its start.
	for _, part := range box {
		if s.lo = b.join(s.lo, part.lo); !part.closed {
			break
		}
	}
	b.spans = append(b.spans, s)
}

func (b *spanBuilder) merge() {
	slices.SortFunc(b.spans, func(x, y span) int { return bytes.Compare(x.lo, y.lo) })
	merged := b.spans[:0]
	for _, s := range b.spans {
		if s.whole {
			s.hi = b.after(s.lo)
		}
		if len(merged) == 0 {
			merged = append(merged, s)
			continue
		}
		last := &merged[len(merged)-1]
		switch order := bytes.Compare(s.lo, last.hi); {
		case order > 0, order == 0 && last.whole && s.whole:
			merged = append(merged, s)
		case bytes.Compare(s.hi, last.hi) > 0:
			last.hi, last.whole = s.hi, false
		}
	}
	b.spans = merged
}

// pushBox adds a box with no bounds, and returns it.
func (b *spanBuilder) pushBox() []interval {
	b.boxes = append(b.boxes, make([]interval, b.Width)...)
	return b.boxes[len(b.boxes)-b.Width:]
}

func (b *spanBuilder) push(term *Term) error {
	switch {
	case term.Kind == AllOf:
		return b.pushAll(term.Terms)
	case term.Source != nil:
		return b.sources[term]()
	case term.Kind == AnyOf:
		for _, child := range term.Terms {
			if err := b.push(child); err != nil {
				return err
			}
		}
		return nil
	}
	bounds, ok, err := b.leaf(term)
	if ok {
		b.pushBox()[term.Part-len(b.Equal)] = bounds
	}
	return err
}

// pushAll pushes the intersections of one box from each term. It never ignores
// the first term, nor one of a single box.
func (b *spanBuilder) pushAll(terms []*Term) error {
	start, width := len(b.boxes), b.Width
	for i, term := range terms {
		middle := len(b.boxes)
		if err := b.push(term); err != nil {
			return err
		}
		end := len(b.boxes)
		if i == 0 {
			continue
		}
		if more := (end - middle) / width; more > 1 && more*(middle-start)/width > maxBoxes {
			b.boxes = b.boxes[:middle]
			continue
		}
		for x := start; x < middle; x += width {
			for y := middle; y < end; y += width {
				b.boxes = append(b.boxes, b.boxes[x:x+width]...)
				box, empty := b.boxes[len(b.boxes)-width:], false
				for part := range box {
					empty = empty || !box[part].intersect(b.boxes[y+part])
				}
				if empty {
					b.boxes = b.boxes[:len(b.boxes)-width]
				}
			}
		}
		b.boxes = append(b.boxes[:start], b.boxes[end:]...)
		if err := b.run.tick(); err != nil {
			return err
		}
	}
	return nil
}

// leaf evaluates a term on one part. It reports false if nothing can match.
func (b *spanBuilder) leaf(term *Term) (_ interval, ok bool, err error) {
	var v any
	if term.Operand != nil {
		if v, err = b.run.eval(term.Operand); err != nil {
			return interval{}, false, err
		}
	}
	switch {
	case term.Kind == NotNull:
		return b.notNull(term.Part), true, nil
	case v == nil && (term.Kind == IsNull || term.Kind == NullSafeEqualTo):
		if !b.column(term.Part).Nullable {
			return interval{}, false, nil
		}
		return interval{lo: b.encode(term.Part, nil), point: true, closed: true, null: true}, true, nil
	case v == nil:
		return interval{}, false, nil
	case term.Kind == StartsLike:
		return b.like(term, v)
	}
	bound, fit, err := term.Bound(b.run.Ctx, v)
	if bound == nil || err != nil {
		return interval{}, false, err
	}
	if term.Kind == EqualTo || term.Kind == NullSafeEqualTo {
		if fit != corrections.Exact {
			return interval{}, false, nil
		}
		return interval{lo: b.encode(term.Part, bound), point: true, closed: true}, true, nil
	}
	upward := term.Kind == Above || term.Kind == AtLeast
	inclusive := term.Kind == AtLeast || term.Kind == AtMost
	if fit != corrections.Exact {
		inclusive = (fit == corrections.Below) == upward
	}
	return b.halfLine(term.Part, b.encode(term.Part, bound), upward, inclusive)
}

func (b *spanBuilder) column(part int) *catalog.Column {
	return b.layout.Table.Columns[b.parts[part].Column]
}

func (b *spanBuilder) notNull(part int) interval {
	switch {
	case !b.column(part).Nullable:
		return interval{}
	case b.parts[part].Descending:
		return interval{hi: b.encode(part, nil)}
	}
	return interval{lo: b.after(b.encode(part, nil))}
}

// halfLine returns the values on one side of the one that key encodes.
func (b *spanBuilder) halfLine(part int, key []byte, upward, inclusive bool) (interval, bool, error) {
	// Other values may share a truncated value's key.
	inclusive = inclusive || b.parts[part].Prefix > 0
	var half interval
	switch rising := upward != b.parts[part].Descending; {
	case rising && inclusive:
		half.lo, half.closed = key, true
	case rising:
		if half.lo = b.after(key); half.lo == nil {
			return half, false, nil
		}
	case inclusive:
		half.hi = b.after(key)
	default:
		half.hi = key
	}
	ok := half.intersect(b.notNull(part))
	return half, ok, nil
}

func (b *spanBuilder) like(term *Term, v any) (interval, bool, error) {
	pattern, err := value.String(value.TypeOf(v), v)
	if err != nil {
		return interval{}, false, err
	}
	if end := strings.IndexAny(pattern, `%_\`); end >= 0 {
		pattern = pattern[:end]
	}
	if pattern == "" || !utf8.ValidString(pattern) {
		return b.notNull(term.Part), true, nil
	}
	start := len(b.arena)
	b.arena = b.layout.AppendPartPrefix(b.arena, b.parts[term.Part], pattern)
	lo := b.since(start)
	return interval{lo: lo, hi: b.after(lo)}, true, nil
}
