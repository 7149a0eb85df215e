package exec

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/percodb/percodb/sqlengine/catalog"
	"github.com/percodb/percodb/sqlengine/table"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/fulltext"
	"github.com/percodb/percodb/txn"
)

// Search is a full-text search. It ranks a row by its text, and as a Finder it
// finds the rows that may match. The index says how rare each word is.
type Search struct {
	Table   *catalog.Table
	Index   *catalog.Index
	Past    *txn.Reader
	Columns []sql.Expression
	Against Key
	Boolean bool
	// TableRows returns the number of rows, which may be an estimate if they are many.
	TableRows func() (float64, error)
}

type searchState struct {
	*Search
	run      *Run
	prepared memo
	search   *fulltext.Search
	rows     int
}

func (n *Search) state(r *Run) *searchState {
	return share(r, n, func() *searchState { return &searchState{Search: n, run: r} })
}

// prepare reads the search, and counts the rows of each of its words.
func (s *searchState) prepare() error {
	v, err := s.run.eval(s.Against.Expr)
	var text string
	if v != nil && err == nil {
		text, err = value.String(s.Against.Type, v)
	}
	if err == nil {
		s.search, err = fulltext.Parse(text, table.WordType(s.Table, s.Index), s.Boolean)
	}
	if err != nil {
		return err
	}
	rows, err := s.TableRows()
	s.rows = int(rows)
	for i := 0; i < len(s.search.Terms) && err == nil; i++ {
		term := s.search.Terms[i]
		// A rank that has moved is no reason for a transaction to fail.
		err = s.entries(s.run.viewOr(s.Past).Untracked(), term, func(_, _ []byte) error {
			term.Rows++
			return nil
		})
		if !term.Prefix {
			s.rows = max(s.rows, term.Rows)
		}
	}
	return err
}

func (s *searchState) entries(view txn.Reader, term *fulltext.Term, visit func(key, entry []byte) error) error {
	lo := append(slices.Clip(table.Prefix(s.Index)), term.Key...)
	return s.run.visitSpan(view, span{lo: lo, hi: table.PrefixEnd(lo)}, false, visit)
}

// Evaluator returns the relevance of the row in the frame.
func (n *Search) Evaluator(r *Run) Evaluator {
	s := n.state(r)
	prepare, ranked := s.prepare, memo{}
	var (
		texts, last []string
		rank        float32
	)
	compute := func() error {
		rank, last = s.search.Rank(texts, s.rows), slices.Clone(texts)
		return nil
	}
	return func() (any, error) {
		if err := s.prepared.ensure(r, prepare); err != nil {
			return nil, err
		}
		texts = texts[:0]
		for _, column := range n.Columns {
			v, err := r.eval(column)
			if err != nil {
				return nil, err
			}
			text, _ := v.(string)
			texts = append(texts, text)
		}
		// A query often asks for one row's relevance several times.
		ranked.Never = !slices.Equal(texts, last)
		err := ranked.ensure(r, compute)
		return float64(rank), err
	}
}

// IndexName implements Finder.
func (n *Search) IndexName() string { return n.Index.Name }

func (n *Search) linkFinder(r *Run, _ *Scan, found func([]byte) error) *pathState {
	s, layout := n.state(r), table.LayoutOf(n.Table)
	var rowKey []byte
	visit := func(_, entry []byte) error {
		rowKey = layout.AppendRowKey(rowKey[:0], entry)
		return found(rowKey)
	}
	return &pathState{find: func() error {
		if err := s.prepared.ensure(r, s.prepare); err != nil {
			return err
		}
		for _, term := range s.search.Needed() {
			if err := s.entries(r.viewOr(n.Past), term, visit); err != nil {
				return err
			}
		}
		return nil
	}}
}
