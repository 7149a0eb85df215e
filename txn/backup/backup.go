// Package backup writes a snapshot of a database as one stream, and reads it back into any store.
//
// A backup is the line "percodb backup 1", and then one zstd frame, whose checksum covers:
//
//	'b' snapshot:uvarint
//	'r' len:uvarint key len:uvarint value     for each row, in key order
//	's' len:uvarint key last:uvarint          for each sequence
//	'e'
package backup

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/oracle"
	"github.com/percodb/percodb/txn"
)

const (
	magic = "percodb backup 1\n"

	beginTag    = 'b'
	rowTag      = 'r'
	sequenceTag = 's'
	endTag      = 'e'

	// maxWindow bounds the memory that a stream can make its reader take.
	maxWindow = 8 << 20
)

var (
	// ErrFormat is returned for a stream that is not a backup of this version.
	ErrFormat = errors.New("not a backup that this percodb reads")
	// ErrDamaged is returned for a backup that has been cut short or changed.
	ErrDamaged = errors.New("the backup is truncated or damaged")
)

// Summary describes a backup.
type Summary struct {
	Snapshot oracle.Timestamp
	Rows     uint64 // Of the store: index entries and definitions count too.
}

// Write copies a snapshot of db to w.
func Write(ctx context.Context, db *txn.DB, w io.Writer) error {
	if _, err := io.WriteString(w, magic); err != nil {
		return err
	}
	compressed, err := zstd.NewWriter(w, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(maxWindow/8))
	if err != nil {
		return err
	}
	e := &encoder{w: compressed}
	if err := db.Export(ctx, e); err != nil {
		return err // The frame stays open, so nobody can take the stream for whole.
	}
	if err := e.emit([]byte{endTag}); err != nil {
		return err
	}
	return compressed.Close()
}

type encoder struct {
	w      io.Writer
	buffer []byte
}

func (e *encoder) emit(entry []byte) error {
	e.buffer = entry[:0]
	_, err := e.w.Write(entry)
	return err
}

func appendBytes(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

func (e *encoder) Begin(_ context.Context, snapshot oracle.Timestamp) error {
	return e.emit(binary.AppendUvarint(append(e.buffer, beginTag), uint64(snapshot)))
}

func (e *encoder) Row(_ context.Context, key, value []byte) error {
	return e.emit(appendBytes(appendBytes(append(e.buffer, rowTag), key), value))
}

func (e *encoder) Sequence(_ context.Context, key []byte, last uint64) error {
	return e.emit(binary.AppendUvarint(appendBytes(append(e.buffer, sequenceTag), key), last))
}

// Verify reads a backup to its end, and fails unless it is whole.
func Verify(ctx context.Context, r io.Reader) (Summary, error) { return read(ctx, r, discard{}) }

// Restore fills an empty store from a backup. After a failure, txn.Open refuses the store if it has
// been changed.
func Restore(ctx context.Context, store kv.Store, r io.Reader) (Summary, error) {
	importer := txn.NewImporter(store)
	summary, err := read(ctx, r, importer)
	if err != nil {
		return Summary{}, err
	}
	return summary, importer.Finish(ctx)
}

type discard struct{}

func (discard) Begin(context.Context, oracle.Timestamp) error  { return nil }
func (discard) Row(ctx context.Context, _, _ []byte) error     { return ctx.Err() }
func (discard) Sequence(context.Context, []byte, uint64) error { return nil }

func read(ctx context.Context, r io.Reader, to txn.Copier) (Summary, error) {
	first := make([]byte, len(magic))
	if n, err := io.ReadFull(r, first); string(first[:n]) != magic[:n] {
		return Summary{}, ErrFormat
	} else if err != nil {
		return Summary{}, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	plain, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		return Summary{}, err
	}
	defer plain.Close()
	d := &decoder{in: bufio.NewReader(plain)}
	if err := d.copy(ctx, to); err != nil {
		return Summary{}, err
	}
	if d.damage != nil {
		return Summary{}, fmt.Errorf("%w: %w", ErrDamaged, d.damage)
	}
	return d.Summary, nil
}

// decoder keeps its first error.
type decoder struct {
	Summary
	in     *bufio.Reader
	damage error
}

var errMalformed = errors.New("an entry is malformed")

// copy returns only the copier's errors.
func (d *decoder) copy(ctx context.Context, to txn.Copier) (err error) {
	d.require(d.tag() == beginTag)
	d.Snapshot = oracle.Timestamp(d.number())
	if !d.require(d.Snapshot > 0 && d.Snapshot < kv.MaxTimestamp/2) {
		return nil
	}
	var key, previous, value bytes.Buffer
	for err = to.Begin(ctx, d.Snapshot); err == nil && d.damage == nil; {
		switch tag := d.tag(); tag {
		case rowTag:
			key, previous = previous, key
			d.bytes(&key)
			d.bytes(&value)
			if d.Rows++; d.require(d.Rows == 1 || bytes.Compare(previous.Bytes(), key.Bytes()) < 0) {
				err = to.Row(ctx, key.Bytes(), value.Bytes())
			}
		case sequenceTag:
			d.bytes(&value)
			if last := d.number(); d.damage == nil {
				err = to.Sequence(ctx, value.Bytes(), last)
			}
		default:
			// Only the end of the frame proves its checksum.
			if _, end := d.in.ReadByte(); d.require(tag == endTag && end != nil) && !errors.Is(end, io.EOF) {
				d.damage = end
			}
			return nil
		}
	}
	return err
}

func (d *decoder) require(ok bool) bool {
	if !ok {
		d.note(errMalformed)
	}
	return d.damage == nil
}

func (d *decoder) note(err error) {
	if d.damage == nil {
		d.damage = err
	}
}

func (d *decoder) tag() byte {
	tag, err := d.in.ReadByte()
	d.note(err)
	return tag
}

func (d *decoder) number() uint64 {
	n, err := binary.ReadUvarint(d.in)
	d.note(err)
	return n
}

// bytes grows its buffer only as data arrives, so a damaged length costs no memory.
func (d *decoder) bytes(into *bytes.Buffer) {
	into.Reset()
	for left := d.number(); left > 0 && d.damage == nil; {
		part, err := d.in.Peek(int(min(left, uint64(d.in.Size()))))
		d.note(err)
		into.Write(part)
		_, _ = d.in.Discard(len(part)) // They are buffered.
		left -= uint64(len(part))
	}
}
