package mysqldb

import (
	"context"
	"errors"
	"fmt"
)

// Settings are the variables of a server that the promises depend on, by name.
type Settings map[string]string

// ReadSettings asks the server. SHOW, unlike SELECT, does not fail on a variable that a later version has dropped.
func ReadSettings(ctx context.Context, session Session) (Settings, error) {
	type variable struct{ name, value string }
	variables, err := Query(ctx, session, func(v *variable) []any { return []any{&v.name, &v.value} },
		"SHOW VARIABLES WHERE Variable_name IN ('innodb_flush_log_at_trx_commit', 'log_bin', 'sync_binlog', 'binlog_format')")
	settings := Settings{}
	for _, v := range variables {
		settings[v.name] = v.value
	}
	return settings, err
}

// CheckWritable fails if the server would refuse every write. InnoDB cannot log statements under READ COMMITTED.
func (s Settings) CheckWritable() error {
	if s["log_bin"] == "ON" && s["binlog_format"] == "STATEMENT" {
		return errors.New(
			"MySQL has binlog_format=STATEMENT, and would refuse every write of this service: set binlog_format=ROW")
	}
	return nil
}

// CheckDurable fails if a crash could take back a commit.
func (s Settings) CheckDurable() error {
	const lossy = "MySQL has %[1]s=%[2]s, so a crash can lose what it has committed: set %[1]s=1"
	var problems []error
	if flush := s["innodb_flush_log_at_trx_commit"]; flush == "0" || flush == "2" { // MariaDB's 3 is durable too
		problems = append(problems, fmt.Errorf(lossy, "innodb_flush_log_at_trx_commit", flush))
	}
	// Recovery rolls back what the binary log lacks. Without one, as in MariaDB's defaults, sync_binlog means nothing.
	if sync := s["sync_binlog"]; s["log_bin"] == "ON" && sync != "1" {
		problems = append(problems, fmt.Errorf(lossy, "sync_binlog", sync))
	}
	return errors.Join(problems...)
}
