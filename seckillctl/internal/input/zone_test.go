package input

import (
	"testing"
	"time"
	_ "time/tzdata" // for machines without a zone database

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHintGivesEveryReadingOfATime(t *testing.T) {
	for _, c := range []struct{ zone, typed, want string }{
		{"Asia/Shanghai", "2027-11-11 20:00:00.5", "write 2027-11-11T20:00:00.5+08:00"},
		{"America/New_York", "2027-03-14T01:59", "write 2027-03-14T01:59:00-05:00"},
		{"America/New_York", "2027-03-14T02:30:00", "does not exist, because the clocks skip it"},
		{"America/New_York", "2027-03-14T03:00", "write 2027-03-14T03:00:00-04:00"},
		{"America/New_York", "2027-11-07T01:30", "2027-11-07T01:30:00-04:00 for the first or 2027-11-07T01:30:00-05:00 for the second"},
		{"Pacific/Auckland", "2027-09-26T02:30", "does not exist"},
		{"Australia/Lord_Howe", "2027-04-04T01:45", "01:45:00+11:00 for the first or 2027-04-04T01:45:00+10:30 for the second"},

		{"Asia/Shanghai", "2027-11-11", "2027-11-11T00:00:00+08:00 for the day's start or 2027-11-12T00:00:00+08:00 for its end"},
		{"America/New_York", "2027-03-14", "2027-03-14T00:00:00-05:00 for the day's start or 2027-03-15T00:00:00-04:00 for its end"},
		{"America/Havana", "2024-03-10", "2024-03-10T01:00:00-04:00 for the day's start"}, // no midnight
		{"America/Havana", "2024-11-02", "2024-11-03T00:00:00-04:00 for its end"},         // two
	} {
		zone, err := time.LoadLocation(c.zone)
		require.NoError(t, err)
		_, err = parseTime(c.typed, time.Now().In(zone))
		assert.ErrorContains(t, err, c.want, c.zone)
	}
}
