// Package packet frames the MySQL protocol's packets and encodes their fields.
//
// A Stream does one read for a small request and one write for a small reply. Between
// replies it holds only its small input buffer.
package packet

import (
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/dolthub/vitess/go/mysql"
)

const (
	headerSize = 4
	// maxFrame is the longest payload of one frame. A packet that fills a frame continues in the next.
	maxFrame = mysql.MaxPacketSize

	inputSize  = 4 << 10
	outputSize = 64 << 10
	// flushSize leaves room for one more ordinary row without growing the buffer.
	flushSize = outputSize - 16<<10
)

// Errors after which the stream has lost its place, and must be closed.
var (
	ErrTooLarge   = errors.New("the packet is larger than the limit")
	ErrOutOfOrder = errors.New("the packet is out of order")
)

var outputBuffers = sync.Pool{New: func() any { return new([outputSize]byte) }}

// Stream reads and writes the packets of one connection, from one goroutine at a time.
type Stream struct {
	conn     io.ReadWriter
	sequence uint8

	input  [inputSize]byte
	unread []byte // The part of input that has arrived and is not yet consumed.

	pooled  *[outputSize]byte // Nil between replies.
	output  []byte            // Whole packets, not yet sent.
	flushes uint64
	err     error // The first failure to write.
}

// NewStream returns a stream over conn.
func NewStream(conn io.ReadWriter) *Stream { return &Stream{conn: conn} }

// Upgrade moves the stream onto a connection made from its present one, which wrap
// reads from the first byte that the stream has not consumed.
func (s *Stream) Upgrade(wrap func(unread []byte) io.ReadWriter) {
	s.conn, s.unread = wrap(slices.Clone(s.unread)), nil
}

// Restart begins a new exchange, whose packets are numbered from zero.
func (s *Stream) Restart() { s.sequence = 0 }

// Read returns the next packet's payload, which is valid until the next Read.
func (s *Stream) Read(limit int) ([]byte, error) {
	var payload []byte
	for {
		size, err := s.readHeader()
		if err != nil {
			return nil, err
		}
		if len(payload)+size > limit {
			return nil, errors.Join(ErrTooLarge, s.skipPacket(size, limit))
		}
		if payload == nil && size <= inputSize {
			return s.take(size)
		}
		if payload, err = s.appendFrame(payload, size); err != nil || size < maxFrame {
			return payload, err
		}
	}
}

func (s *Stream) readHeader() (size int, err error) {
	header, err := s.take(headerSize)
	if err != nil {
		return 0, err
	}
	if header[3] != s.sequence {
		return 0, ErrOutOfOrder
	}
	s.sequence++
	return int(header[0]) | int(header[1])<<8 | int(header[2])<<16, nil
}

// take consumes n bytes, which fit the input buffer.
func (s *Stream) take(n int) ([]byte, error) {
	if len(s.unread) < n {
		kept := copy(s.input[:], s.unread)
		read, err := io.ReadAtLeast(s.conn, s.input[kept:], n-kept)
		if err != nil {
			return nil, err
		}
		s.unread = s.input[:kept+read]
	}
	taken := s.unread[:n:n]
	s.unread = s.unread[n:]
	return taken, nil
}

// appendFrame grows the payload as its bytes arrive, so that a header alone claims little memory.
func (s *Stream) appendFrame(payload []byte, size int) ([]byte, error) {
	const firstStep = 1 << 20
	for end := len(payload) + size; len(payload) < end; {
		from := len(payload)
		step := min(end-from, max(from, firstStep))
		payload = slices.Grow(payload, step)[:from+step]
		buffered := copy(payload[from:], s.unread)
		s.unread = s.unread[buffered:]
		if _, err := io.ReadFull(s.conn, payload[from+buffered:]); err != nil {
			return nil, err
		}
	}
	return payload, nil
}

// skipPacket discards a refused packet, whose sender reads no reply until it has sent it all.
// It gives up on one that is many times the limit.
func (s *Stream) skipPacket(size, limit int) (err error) {
	for budget := 16 * limit; size <= budget; {
		for left := size; left > 0; left -= inputSize {
			if _, err := s.take(min(left, inputSize)); err != nil {
				return err
			}
		}
		if size < maxFrame {
			break
		}
		budget -= size
		if size, err = s.readHeader(); err != nil {
			return err
		}
	}
	return nil
}

// Begin starts a packet. The caller appends the payload to the result, and passes that to End.
// A packet that is never ended is not sent.
func (s *Stream) Begin() []byte {
	if s.pooled == nil {
		s.pooled = outputBuffers.Get().(*[outputSize]byte)
		s.output = s.pooled[:0]
	}
	return append(s.output, 0, 0, 0, 0)
}

// End completes the packet that Begin started.
func (s *Stream) End(buffer []byte) {
	start := len(s.output)
	if size := len(buffer) - start - headerSize; size < maxFrame {
		s.putHeader(buffer[start:], size)
		if s.output = buffer; len(buffer) >= flushSize {
			s.send()
		}
		return
	}
	s.send()
	// Each later frame's header overwrites the tail of the frame before, which has been sent.
	for rest := buffer[start:]; ; rest = rest[maxFrame:] {
		size := min(len(rest)-headerSize, maxFrame)
		s.putHeader(rest, size)
		s.write(rest[:headerSize+size])
		if size < maxFrame {
			return
		}
	}
}

// Write adds a packet with the given payload.
func (s *Stream) Write(payload ...byte) { s.End(append(s.Begin(), payload...)) }

func (s *Stream) putHeader(header []byte, size int) {
	header[0], header[1], header[2], header[3] = byte(size), byte(size>>8), byte(size>>16), s.sequence
	s.sequence++
}

func (s *Stream) send() {
	s.write(s.output)
	s.output = s.output[:0]
}

func (s *Stream) write(frames []byte) {
	s.flushes++
	if s.err == nil && len(frames) > 0 {
		_, s.err = s.conn.Write(frames)
	}
}

// Flush sends what is buffered, and returns Err.
func (s *Stream) Flush() error {
	if s.pooled != nil {
		s.send()
		outputBuffers.Put(s.pooled)
		s.pooled, s.output = nil, nil
	}
	return s.err
}

// Err returns the first failure to write. Packets after it are dropped.
func (s *Stream) Err() error { return s.err }

// Mark is a place in the output.
type Mark struct {
	flushes  uint64
	length   int
	sequence uint8
}

// Mark returns the present end of the output.
func (s *Stream) Mark() Mark { return Mark{s.flushes, len(s.output), s.sequence} }

// Retract takes back the packets after a mark, and reports whether it could: not once some have been sent.
func (s *Stream) Retract(m Mark) bool {
	if s.flushes != m.flushes {
		return false
	}
	s.output, s.sequence = s.output[:m.length], m.sequence
	return true
}
