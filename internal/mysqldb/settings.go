package mysqldb

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
)

// Settings are what the promises depend on in a server.
type Settings struct {
	Variables map[string]string
	// Grants are this account's, as statements. They are read only from a member of a group.
	Grants []string
}

var watchedVariables = []string{
	"innodb_flush_log_at_trx_commit", "log_bin", "sync_binlog", "binlog_format", "group_replication_group_name",
	"group_replication_single_primary_mode", "group_replication_consistency", "group_replication_exit_state_action",
}

// ReadSettings asks the server. SHOW, unlike SELECT, does not fail on a variable that a later version has dropped.
func ReadSettings(ctx context.Context, session Session) (Settings, error) {
	type variable struct{ name, value string }
	variables, err := Query(ctx, session, func(v *variable) []any { return []any{&v.name, &v.value} },
		"SHOW VARIABLES WHERE Variable_name IN (?)", watchedVariables)
	settings := Settings{Variables: map[string]string{}}
	for _, v := range variables {
		settings.Variables[v.name] = v.value
	}
	if settings.inGroup() {
		settings.Grants, err = Query(ctx, session, Column[string], "SHOW GRANTS")
	}
	return settings, err
}

func (s Settings) inGroup() bool { return s.Variables["group_replication_group_name"] != "" }

// CheckWritable fails if the server would refuse every write. InnoDB cannot log statements under READ COMMITTED.
func (s Settings) CheckWritable() error {
	if s.Variables["log_bin"] == "ON" && s.Variables["binlog_format"] == "STATEMENT" {
		return errors.New(
			"MySQL has binlog_format=STATEMENT, and would refuse every write of this service: set binlog_format=ROW")
	}
	return nil
}

// CheckDurable fails if a crash could take back a commit.
func (s Settings) CheckDurable() error {
	const lossy = "MySQL has %[1]s=%[2]s, so a crash can lose what it has committed: set %[1]s=1"
	var problems []error
	if flush := s.Variables["innodb_flush_log_at_trx_commit"]; flush == "0" || flush == "2" { // MariaDB's 3 is durable too
		problems = append(problems, fmt.Errorf(lossy, "innodb_flush_log_at_trx_commit", flush))
	}
	// Recovery rolls back what the binary log lacks. Without one, as in MariaDB's defaults, sync_binlog means nothing.
	if sync := s.Variables["sync_binlog"]; s.Variables["log_bin"] == "ON" && sync != "1" {
		problems = append(problems, fmt.Errorf(lossy, "sync_binlog", sync))
	}
	return errors.Join(problems...)
}

var passesOfflineMode = regexp.MustCompile(`^GRANT .*\b(CONNECTION_ADMIN|SUPER)\b.* ON \*\.\* TO `)

// CheckGroup fails if the server is in a replication group that could sell a unit twice, or answer from stale data.
func (s Settings) CheckGroup() error {
	if !s.inGroup() {
		return nil
	}
	var problems []error
	want := func(name, otherwise string, safe ...string) {
		if value := s.Variables[name]; !slices.Contains(safe, value) {
			problems = append(problems, fmt.Errorf("MySQL has %[1]s=%[2]s, so %[3]s: set %[1]s=%[4]s on every member",
				name, value, otherwise, safe[0]))
		}
	}
	const stale = "a member that has left its group could answer from stale data"
	want("group_replication_single_primary_mode", "a row lock would not hold on the other members", "ON")
	want("group_replication_consistency", "an old primary could answer from stale data", "BEFORE", "BEFORE_AND_AFTER")
	want("group_replication_exit_state_action", stale, "OFFLINE_MODE", "ABORT_SERVER")
	if slices.ContainsFunc(s.Grants, passesOfflineMode.MatchString) {
		problems = append(problems, errors.New(
			"the account in --mysql-dsn has CONNECTION_ADMIN or SUPER, so "+stale+": grant it only its own database"))
	}
	return errors.Join(problems...)
}
