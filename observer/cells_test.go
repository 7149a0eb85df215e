package observer

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzCells checks that no bytes make a decoder panic, and that what decodes survives a round trip.
func FuzzCells(f *testing.F) {
	l, m := lane{300, 7}, mark{at: 9, first: 1, last: 2, cause: cause{8, 3}, written: time.UnixMicro(5), old: []byte{}}
	f.Add(m.appendKey(nil, l, []byte("key")), m.appendValue(nil))
	f.Add(l.rowKey(failures, nil), (&Failure{Observer: 1, Error: "no", Attempts: 2, marks: []mark{m, {}}}).encode())
	f.Add(l.key(acks), ack{1, 2, 3, 4}.encode())
	f.Fuzz(func(t *testing.T, key, value []byte) {
		if row, m, err := decodeMark(key, value); err == nil {
			_, again, err := decodeMark(m.appendKey(nil, l, row), m.appendValue(nil))
			require.NoError(t, err)
			require.Equal(t, m, again)
		}
		if failure, err := decodeFailure(key, value); err == nil {
			again, err := decodeFailure(key, failure.encode())
			require.NoError(t, err)
			require.Equal(t, failure, again)
		}
		if _, a, err := decodeAck(key, value); err == nil {
			_, again, err := decodeAck(key, a.encode())
			require.NoError(t, err)
			require.Equal(t, a, again)
		}
	})
}
