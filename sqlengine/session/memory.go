package session

import "github.com/percodb/percodb/sqlengine/sqlerr"

// ValueMemory bounds the values that a statement's expressions hold together, and separately what the
// session keeps between statements.
func (s *Session) ValueMemory() int {
	const packets, least = 8, 64 << 20
	return max(packets*int(s.Settings.MaxAllowedPacket), least)
}

// Keep accounts for memory that outlives a statement, or refuses it.
func (s *Session) Keep(bytes int) error {
	if limit := s.ValueMemory(); bytes > 0 && s.kept+bytes > limit {
		return sqlerr.CapacityExceeded.New(limit, "user variables and prepared statements")
	}
	s.kept += bytes
	return nil
}

// Forget gives back what Keep took.
func (s *Session) Forget(bytes int) { s.kept -= bytes }
