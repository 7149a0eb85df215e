package txn

const (
	slabChunk = 64

	minArenaChunk = 4 << 10
	maxArenaChunk = 64 << 10
)

// slab is a list whose elements never move, and are allocated many at a time.
type slab[T any] struct {
	chunks []*[slabChunk]T
	len    int
}

func (s *slab[T]) at(i int) *T { return &s.chunks[uint(i)/slabChunk][uint(i)%slabChunk] }

// push adds a zero element.
func (s *slab[T]) push() *T {
	if s.len == len(s.chunks)*slabChunk {
		s.chunks = append(s.chunks, new([slabChunk]T))
	}
	s.len++
	return s.at(s.len - 1)
}

func (s *slab[T]) truncate(n int) {
	for ; s.len > n; s.len-- {
		*s.at(s.len - 1) = *new(T)
	}
}

func (s *slab[T]) reset() {
	if len(s.chunks)*slabChunk > maxPooledEntries {
		*s = slab[T]{}
	}
	s.truncate(0)
}

func (s *slab[T]) all(yield func(*T) bool) {
	for i := range s.len {
		if !yield(s.at(i)) {
			return
		}
	}
}

// arena copies bytes into shared allocations. It never reuses any, so a copy outlives its transaction.
type arena []byte

func (a *arena) keep(b []byte) string {
	if len(b) > minArenaChunk/2 {
		return string(b)
	}
	if len(b) > cap(*a)-len(*a) {
		*a = make(arena, 0, min(max(2*cap(*a), minArenaChunk), maxArenaChunk))
	}
	*a = append(*a, b...)
	return asString((*a)[len(*a)-len(b):])
}
