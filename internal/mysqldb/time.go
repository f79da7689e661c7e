package mysqldb

import (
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
