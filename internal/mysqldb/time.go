package mysqldb

import (
	"database/sql"
	"database/sql/driver"
	"time"
)

// OptionalTime is NULL when zero.
type OptionalTime time.Time

// Scan implements sql.Scanner.
func (t *OptionalTime) Scan(column any) error {
	value, _ := column.(time.Time)
	*t = OptionalTime(value)
	return nil
}

// Value implements driver.Valuer.
func (t OptionalTime) Value() (driver.Value, error) {
	if time.Time(t).IsZero() {
		return nil, nil
	}
	return time.Time(t), nil
}

// Micros is a time in a BIGINT, as microseconds since 1970. MySQL takes that in faster than a DATETIME.
type Micros time.Time

// NowMicros is the statement's time in that form.
const NowMicros = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', NOW(6))"

// Scan implements sql.Scanner.
func (t *Micros) Scan(column any) error {
	var micros sql.NullInt64
	err := micros.Scan(column)
	*t = Micros(time.UnixMicro(micros.Int64).UTC())
	return err
}
