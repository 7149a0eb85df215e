package temporal

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Named zones work on hosts without a zone database.
)

// named caches the zones that exist, of which there are a few hundred.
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
		return time.FixedZone(name, int(offset/Second)), ok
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
