package temporal

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/percodb/percodb/sqlengine/value/scalar"
)

func TestWeeksOfModeThreeAreISOWeeks(t *testing.T) {
	for day := time.Date(1995, 1, 1, 0, 0, 0, 0, time.UTC); day.Year() < 2030; day = day.AddDate(0, 0, 1) {
		wantYear, wantWeek := day.ISOWeek()
		if year, week := Week(day, 3); year != wantYear || week != wantWeek {
			t.Fatalf("%v is in week %d of %d, not %d of %d", day, wantWeek, wantYear, week, year)
		}
	}
}

func TestClockChanges(t *testing.T) {
	for _, c := range []struct {
		zone, local, instant string
		exists               bool
	}{
		{"Europe/Paris", "2024-03-31 02:30:00", "2024-03-31 01:00:00", false},
		{"Europe/Paris", "2024-10-27 02:30:00", "2024-10-27 00:30:00", true},
		{"America/New_York", "2024-03-10 02:30:00", "2024-03-10 07:00:00", false},
		{"America/New_York", "2024-11-03 01:30:00", "2024-11-03 05:30:00", true},
		{"America/New_York", "2024-11-03 02:00:00", "2024-11-03 07:00:00", true},
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		local, _ := ParseDatetime(c.local)
		instant, exists := Instant(local.Date, zone)
		require.Equal(t, c.instant, instant.Format(time.DateTime), c)
		require.Equal(t, c.exists, exists, c)
	}
}

// FuzzParse checks that what is read as a date or a time prints as one that
// reads the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"2024-02-29T23:59:59.9999995+01:00", "240229235959", "-1 2:3.5x", "0-0-0", "70.1.2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if r, ok := ParseDatetime(text); ok {
			again, ok := ParseDatetime(string(scalar.AppendDatetime(nil, r.Date, 6)))
			require.True(t, ok)
			require.Equal(t, r.Date, again.Date)
		}
		if r, ok := ParseTime(text); ok {
			clock, _ := Clamp(r.Clock)
			again, ok := ParseTime(string(scalar.AppendTime(nil, clock, 6)))
			require.True(t, ok)
			require.Equal(t, clock, again.Clock)
		}
	})
}
