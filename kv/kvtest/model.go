package kvtest

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/kv"
)

// modelRow is a row as the contract describes it.
type modelRow struct {
	lock   *kv.Lock
	writes []kv.Write // Newest first.
	stamps kv.Stamps
}

func (m *modelRow) at(ts kv.Timestamp) kv.Row {
	row := kv.Row{Lock: m.lock, Stamps: m.stamps}
	if i := slices.IndexFunc(m.writes, func(w kv.Write) bool { return w.Commit <= ts }); i >= 0 {
		row.Write = m.writes[i]
	}
	return row
}

// model makes the same random changes to a store and to a map, and compares what they answer.
type model struct {
	t     *testing.T
	store kv.Store
	rand  *rand.Rand
	rows  map[string]*modelRow
	now   kv.Timestamp
}

func testModel(t *testing.T, s kv.Store, seed uint64, steps int) {
	m := &model{t: t, store: s, rand: rand.New(rand.NewPCG(seed, 0)), rows: map[string]*modelRow{}, now: kv.At(time.Unix(1e9, 0))}
	for step := range steps {
		m.now = m.now.Add(time.Duration(1+m.rand.IntN(20)) * time.Millisecond)
		switch n := m.rand.IntN(10); {
		case n < 3:
			// Spells of deletion leave long runs of rows without a value.
			m.change(step/200%3 == 2)
		case n < 7:
			m.get()
		default:
			m.scan()
		}
	}
}

// key favours the bytes that an encoding is likeliest to get wrong, and a few hot rows.
func (m *model) key() []byte {
	const alphabet = "\x00\x01\x09a\xfe\xff"
	key := make([]byte, min(m.rand.IntN(12), 4))
	for i := range key {
		key[i] = alphabet[m.rand.IntN(len(alphabet))]
	}
	return key
}

func (m *model) row(key []byte) *modelRow {
	if m.rows[string(key)] == nil {
		m.rows[string(key)] = new(modelRow)
	}
	return m.rows[string(key)]
}

func (m *model) window() kv.Window {
	ago := func() time.Duration { return -time.Duration(m.rand.Int64N(1 << m.rand.IntN(34))) }
	w := kv.AsOf(m.now.Add(ago()))
	switch m.rand.IntN(3) {
	case 0:
		w.At = kv.MaxTimestamp
	case 1:
		w.Since = w.At.Add(ago())
	}
	return w
}

func (m *model) change(deleting bool) {
	var keys [][]byte
	for range 1 + m.rand.IntN(20) + 300*(m.rand.IntN(30)/29) {
		if key := m.key(); !slices.ContainsFunc(keys, func(k []byte) bool { return bytes.Equal(k, key) }) {
			keys = append(keys, key)
		}
	}
	if m.rand.IntN(4) > 0 {
		slices.SortFunc(keys, bytes.Compare)
	}
	expected, changes := make([]string, len(keys)), make([]kv.Batch, len(keys))
	for i, key := range keys {
		row := m.row(key).at(kv.MaxTimestamp)
		expected[i] = describe(key, &row, 0) + fmt.Sprint(row.Stamps)
		changes[i] = m.changeRow(key, deleting)
	}
	found := make([]string, len(keys))
	require.NoError(m.t, m.store.Update(ctx, keys, m.rand.IntN(4) == 0, func(i int, row *kv.Row, b *kv.Batch) error {
		found[i] = describe(row.Key, row, 0) + fmt.Sprint(row.Stamps)
		*b = append(*b, changes[i]...)
		return nil
	}))
	require.Equal(m.t, expected, found)
}

func (m *model) changeRow(key []byte, deleting bool) (b kv.Batch) {
	row := m.row(key)
	value := bytes.Repeat([]byte{byte(m.rand.Uint32())}, m.rand.IntN(1<<m.rand.IntN(9)))
	if m.rand.IntN(500) == 0 {
		value = make([]byte, 40_000)
	}
	switch n := m.rand.IntN(40); {
	case row.lock != nil && n < 30:
		row.lock = nil
		b.DeleteLock(key)
	case n < 2:
		row.lock = &kv.Lock{Start: m.now, Primary: m.key(), Value: value, Node: 3, Expires: m.now + 9, MinCommit: m.now + 1, Firm: n == 0}
		b.PutLock(key, row.lock)
	case n < 5:
		row.stamps[n-2] = m.now
		b.PutStamp(key, kv.Stamp(n-2), m.now)
	default:
		w := kv.Write{Commit: m.now, Start: kv.Timestamp(m.rand.IntN(3)), Deleted: deleting || n < 10}
		if !w.Deleted {
			w.Value = value
		}
		if n == 39 && m.rand.IntN(4) == 0 { // Rolled forward late.
			w.Commit = m.now.Add(-time.Second) + kv.Timestamp(1+m.rand.IntN(1000))
		}
		row.writes = append(row.writes, w)
		slices.SortFunc(row.writes, func(a, b kv.Write) int { return int(b.Commit - a.Commit) })
		b.PutWrite(key, w)
	}
	return b
}

// describe leaves out what a store may: a deletion at or before since.
func describe(key []byte, row *kv.Row, since kv.Timestamp) string {
	text := fmt.Sprintf("%q", key)
	if row.Live() || row.Commit > since {
		text += fmt.Sprintf(" write %d %d %t %d:%.1x", row.Commit, row.Start, row.Deleted, len(row.Value), row.Value)
	}
	if l := row.Lock; l != nil {
		text += fmt.Sprintf(" lock %d %q %d %d %d %t %d", l.Start, l.Primary, l.Node, l.Expires, l.MinCommit, l.Firm, len(l.Value))
	}
	return text
}

func (m *model) get() {
	key, w := m.key(), m.window()
	got, err := m.store.Get(ctx, key, w)
	require.NoError(m.t, err)
	want := m.row(key).at(w.At)
	require.Equal(m.t, describe(key, &want, w.Since), describe(key, &got, w.Since), "%+v", w)
	for _, stamp := range []kv.Stamp{kv.SharedAt, kv.ExclusiveAt} {
		require.Equal(m.t, max(want.Stamps[stamp], w.Since), max(got.Stamps[stamp], w.Since))
	}
}

func (m *model) scan() {
	r := kv.Range{Lo: m.key(), Hi: m.key(), Reverse: m.rand.IntN(2) == 0, Filter: kv.Filter(m.rand.IntN(3)), Window: m.window()}
	var want, got []string
	for _, key := range slices.Sorted(maps.Keys(m.rows)) {
		if row := m.rows[key].at(r.At); string(r.Lo) <= key && key < string(r.Hi) && r.Selects(&row) {
			want = append(want, describe([]byte(key), &row, r.Since))
		}
	}
	if r.Reverse {
		slices.Reverse(want)
	}
	for row, err := range kv.Rows(m.store.Scan(ctx, r)) {
		require.NoError(m.t, err)
		got = append(got, describe(row.Key, row, r.Since))
	}
	require.Equal(m.t, want, got, "%+v", r)
}
