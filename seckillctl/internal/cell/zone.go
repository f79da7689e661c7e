package cell

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // for machines without a zone database
)

// Zone is a flag's time zone: a name, an offset, or "local" for this machine's.
type Zone struct {
	// Location is nil if the flag was left out.
	Location *time.Location
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (z *Zone) UnmarshalText(text []byte) (err error) {
	name := strings.TrimSpace(string(text))
	if strings.EqualFold(name, "local") {
		name = "Local"
	}
	z.Location = fixedZone(name)
	if z.Location != nil {
		return nil
	}
	z.Location, err = time.LoadLocation(name)
	if err != nil || name == "" {
		return fmt.Errorf("%q is not a zone such as Europe/Berlin, UTC, +08:00 or local", text)
	}
	return nil
}

// fixedZone returns nil unless text is an offset such as Z or +08:00.
func fixedZone(text string) *time.Location {
	parsed, ok := firstMatch(text, "Z07:00", "Z0700", "Z07")
	_, seconds := parsed.Zone()
	if !ok || seconds < -12*3600 || seconds > 14*3600 {
		return nil
	}
	return time.FixedZone(text, seconds)
}
