package exec

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// spillFile holds records, each a key and some values.
//
//	record = length(4) keyLength(4) key value*
//	value  = tag(1) [length(4) stored form]
type spillFile struct {
	file   *session.TempFile
	out    *bufio.Writer
	size   int64
	record []byte
}

const spillBufferSize = 32 << 10

func newSpillFile(r *Run) (*spillFile, error) {
	file, err := r.Session.Services.Queries.NewTempFile()
	if err != nil {
		return nil, err
	}
	r.Session.Services.Queries.SpillFiles.Add(1)
	return &spillFile{file: file, out: bufio.NewWriterSize(file, spillBufferSize)}, nil
}

func spillError(err error) error {
	return sqlerr.TempFileFailure.New(err)
}

func (f *spillFile) close() {
	if f != nil {
		// Nothing will be read from it again, so a failure loses nothing.
		_ = f.file.Close()
	}
}

func (f *spillFile) write(key []byte, values []any) (err error) {
	record := append(binary.LittleEndian.AppendUint32(append(f.record[:0], 0, 0, 0, 0), uint32(len(key))), key...)
	for _, v := range values {
		if record, err = appendSpilled(record, v); err != nil {
			return err
		}
	}
	binary.LittleEndian.PutUint32(record, uint32(len(record)-4))
	f.record, f.size = record, f.size+int64(len(record))
	_, err = f.out.Write(record)
	return err
}

// spillReader reads the records of one part of a file.
type spillReader struct {
	in     io.Reader
	key    []byte
	values []any
}

// reader returns the records between two offsets, with a buffer if they are many.
func (f *spillFile) reader(from, to int64, buffered bool) (*spillReader, error) {
	reader := &spillReader{in: io.NewSectionReader(f.file, from, to-from)}
	if buffered {
		reader.in = bufio.NewReaderSize(reader.in, spillBufferSize)
	}
	return reader, f.out.Flush()
}

func (s *spillReader) next() (bool, error) {
	var length [4]byte
	if _, err := io.ReadFull(s.in, length[:]); err == io.EOF {
		return false, nil
	} else if err != nil {
		return false, spillError(err)
	}
	// The values alias the record, so each has its own.
	record := make([]byte, binary.LittleEndian.Uint32(length[:]))
	if _, err := io.ReadFull(s.in, record); err != nil {
		return false, spillError(err)
	}
	s.key, record = cutField(record)
	for s.values = s.values[:0]; len(record) > 0; {
		tag, stored := record[0], []byte(nil)
		if record = record[1:]; tag >= firstTypedTag {
			stored, record = cutField(record)
		}
		v, err := spilledDecoders[tag](stored)
		if err != nil {
			return false, err
		}
		s.values = append(s.values, v)
	}
	return true, nil
}

func cutField(data []byte) (field, rest []byte) {
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end:end], data[end:]
}

// The tags of values that have no stored form.
const (
	nullTag = iota
	falseTag
	trueTag
	firstTypedTag
)

// spilledTypes has, for each Go type of value, an SQL type that can store any such.
var spilledTypes = []sql.Type{
	types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64,
	types.Float32, types.Float64, types.InternalDecimalType, types.LongText, types.LongBlob,
	types.DatetimeMaxPrecision, types.Time, types.JSON, types.GeometryType{},
}

func spilledType(v any) int {
	switch v.(type) {
	case int8:
		return 0
	case int16:
		return 1
	case int32:
		return 2
	case int64:
		return 3
	case uint8:
		return 4
	case uint16:
		return 5
	case uint32:
		return 6
	case uint64:
		return 7
	case float32:
		return 8
	case float64:
		return 9
	case *apd.Decimal:
		return 10
	case string:
		return 11
	case []byte:
		return 12
	case time.Time:
		return 13
	case types.Timespan:
		return 14
	case types.JSONDocument:
		return 15
	case geometry:
		return 16
	}
	return -1
}

var spilledDecoders = func() (decoders []func([]byte) (any, error)) {
	for _, v := range []any{nullTag: nil, falseTag: false, trueTag: true} {
		decoders = append(decoders, func([]byte) (any, error) { return v, nil })
	}
	for _, typ := range spilledTypes {
		decoders = append(decoders, value.Decoder(typ))
	}
	return decoders
}()

func appendSpilled(dst []byte, v any) ([]byte, error) {
	switch v := v.(type) {
	case nil:
		return append(dst, nullTag), nil
	case bool:
		if v {
			return append(dst, trueTag), nil
		}
		return append(dst, falseTag), nil
	}
	kind := spilledType(v)
	if kind < 0 {
		return dst, sqlerr.Internal.New(fmt.Sprintf("a %T cannot be written to a temporary file", v))
	}
	dst = append(dst, byte(firstTypedTag+kind), 0, 0, 0, 0)
	start := len(dst)
	dst, err := value.AppendStored(dst, spilledTypes[kind], v)
	if err == nil {
		binary.LittleEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, err
}

// rowBuffer holds rows of one width, in memory and then on disk.
type rowBuffer struct {
	holding
	width  int
	values []any
	// count is the number of rows in values. Later ones are in overflow.
	count    int
	overflow *spillFile
}

// rowHandle finds a row of a buffer: its number, or the complement of its offset.
type rowHandle int64

func newRowBuffer(r *Run, width int) *rowBuffer {
	b := &rowBuffer{width: width}
	b.init(r, b.reset)
	return b
}

func (b *rowBuffer) reset() {
	b.overflow.close()
	b.values, b.count, b.overflow = emptied(b.values, 16), 0, nil
	b.release()
}

func (b *rowBuffer) empty() bool { return b.count == 0 && b.overflow == nil }

// add saves some slots of the frame.
func (b *rowBuffer) add(slots []int) (handle rowHandle, err error) {
	if b.overflow == nil && b.shouldSpill() {
		if b.overflow, err = newSpillFile(b.run); err != nil {
			return 0, err
		}
	}
	start := len(b.values)
	b.values = b.run.save(b.values, slots)
	row := b.values[start:]
	if b.overflow != nil {
		b.values, handle = b.values[:start], ^rowHandle(b.overflow.size)
		return handle, b.overflow.write(nil, row)
	}
	b.count++
	return rowHandle(b.count - 1), b.grow(value.Footprint(row))
}

// load puts one row into the slots.
func (b *rowBuffer) load(handle rowHandle, slots []int) error {
	if handle >= 0 {
		b.run.restore(b.values[int(handle)*b.width:], slots)
		return nil
	}
	reader, err := b.overflow.reader(int64(^handle), b.overflow.size, false)
	if err == nil {
		_, err = reader.next()
	}
	if err == nil {
		b.run.restore(reader.values, slots)
	}
	return err
}

// each puts every row into the slots in turn.
func (b *rowBuffer) each(slots []int, emit Step) error {
	r := b.run
	for i := range b.count {
		r.restore(b.values[i*b.width:], slots)
		if err := r.pass(emit); err != nil {
			return err
		}
	}
	if b.overflow == nil {
		return nil
	}
	reader, err := b.overflow.reader(0, b.overflow.size, true)
	for err == nil {
		var ok bool
		if ok, err = reader.next(); !ok {
			break
		}
		r.restore(reader.values, slots)
		err = r.pass(emit)
	}
	return err
}
