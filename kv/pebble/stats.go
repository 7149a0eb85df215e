package pebble

// Stats are the figures that say how a store is doing.
type Stats struct {
	DiskBytes, MemtableBytes, LogBytes, CompactionDebt uint64
	RowCacheBytes, BlockCacheBytes                     int64
	BlockHits, BlockMisses, Compactions                int64
	ReadAmplification                                  int
}

// Stats returns the present figures.
func (s *Store) Stats() Stats {
	m := s.db.Metrics()
	return Stats{
		DiskBytes: m.DiskSpaceUsage(), MemtableBytes: m.MemTable.Size, LogBytes: m.WAL.BytesWritten, CompactionDebt: m.Compact.EstimatedDebt,
		RowCacheBytes: s.rows.Size(), BlockCacheBytes: m.BlockCache.Size,
		BlockHits: m.BlockCache.Hits, BlockMisses: m.BlockCache.Misses, Compactions: m.Compact.Count,
		ReadAmplification: m.ReadAmp(),
	}
}
