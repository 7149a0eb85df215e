package temporal

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Named zones work on hosts without a zone database.
)

// named keeps one Location for each name or offset, of which there are two thousand. Plans are keyed on the pointer.
var named sync.Map

// ParseZone returns the zone that is SYSTEM, an offset such as +5:30, or a name
// such as Europe/Paris.
func ParseZone(name string) (*time.Location, bool) {
	switch {
	case name == "" || name == "Local" || strings.Contains(name, "//") || strings.Contains(name, "."):
		return nil, false
	case strings.EqualFold(name, "SYSTEM"):
		return time.Local, true
	case strings.EqualFold(name, "UTC"):
		return time.UTC, true
	case name[0] == '+' || name[0] == '-':
		offset, ok := parseOffset(name)
		if ok && offset == 0 {
			return time.UTC, true
		}
		if !ok {
			return nil, false
		}
		zone, _ := named.LoadOrStore(offset, time.FixedZone(strings.Clone(name), int(offset/Second)))
		return zone.(*time.Location), true
	}
	if zone, ok := named.Load(name); ok {
		return zone.(*time.Location), true
	}
	zone, err := time.LoadLocation(name)
	if err == nil {
		named.Store(strings.Clone(name), zone)
	}
	return zone, err == nil
}
