package packet

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"
)

func reading(r io.Reader) *Stream {
	return NewStream(struct {
		io.Reader
		io.Writer
	}{r, io.Discard})
}

func TestPacketsOfEverySizeComeBack(t *testing.T) {
	data := make([]byte, 2*maxFrame+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	sizes := []int{0, 1, inputSize - headerSize, inputSize, inputSize + 1, 3, outputSize, maxFrame - 1, maxFrame, 5, len(data), 0}
	var wire bytes.Buffer
	out := NewStream(&wire)
	for _, size := range sizes {
		out.Write(data[:size]...)
	}
	require.NoError(t, out.Flush())
	in := reading(iotest.HalfReader(&wire))
	for _, size := range sizes {
		payload, err := in.Read(len(data))
		require.NoError(t, err)
		require.True(t, bytes.Equal(data[:size], payload), "a packet of %d bytes", size)
	}
	_, err := in.Read(1)
	require.ErrorIs(t, err, io.EOF)
}

func TestBadPacketsAreRefused(t *testing.T) {
	for wire, want := range map[string]error{
		"\x05\x00\x00\x00hello": ErrTooLarge,
		"\xff\xff\xff\x00":      ErrTooLarge,
		"\x01\x00\x00\x07x":     ErrOutOfOrder,
		"\x04\x00\x00\x00ab":    io.EOF,
	} {
		_, err := reading(bytes.NewBufferString(wire)).Read(4)
		require.ErrorIs(t, err, want, "%q", wire)
	}
}

func TestOnlyUnsentPacketsAreRetracted(t *testing.T) {
	var wire bytes.Buffer
	out := NewStream(&wire)
	out.Write('a')
	mark := out.Mark()
	out.Write('b')
	require.True(t, out.Retract(mark))
	out.Write('c')
	require.NoError(t, out.Flush())
	require.Equal(t, "\x01\x00\x00\x00a\x01\x00\x00\x01c", wire.String())
	require.False(t, out.Retract(mark))
}

func TestStringsComeBack(t *testing.T) {
	for _, size := range []int{0, 250, 251, 1<<16 - 1, 1 << 16, 1 << 24} {
		text := bytes.Repeat([]byte("abc"), size/3+1)[:size]
		encoded := EndString(append([]byte{9, 0}, text...), 1)
		require.True(t, bytes.Equal(AppendString([]byte{9}, text), encoded), size)
		whole, cut := NewFields(encoded[1:]), NewFields(encoded[1:len(encoded)-1])
		require.True(t, bytes.Equal(text, whole.Counted()) && whole.Empty() && !whole.Malformed(), size)
		require.True(t, len(cut.Counted()) == 0 && cut.Malformed(), size)
	}
}
