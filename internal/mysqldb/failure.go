package mysqldb

import (
	"errors"
	"slices"

	"github.com/go-sql-driver/mysql"

	"github.com/seckill/seckill/pkg/reason"
)

// errorNumber is one that MySQL and MariaDB share.
type errorNumber uint16

const (
	duplicateKey        errorNumber = 1062
	syntaxError         errorNumber = 1064
	noSuchTable         errorNumber = 1146
	userConnectionLimit errorNumber = 1203
	lockTimeout         errorNumber = 1205
	deadlock            errorNumber = 1213
	userResourceLimit   errorNumber = 1226
	readOnlyServer      errorNumber = 1290
	statementLogging    errorNumber = 1665
	readOnlyTransaction errorNumber = 1792
	readOnlyMode        errorNumber = 1836
)

// lastingClasses begin the SQLSTATE of what no retry cures: bad data, a broken
// constraint, a refused password, and a missing table, column or privilege.
var lastingClasses = []string{"22", "23", "28", "42"}

func is(err error, numbers ...errorNumber) bool {
	answer, answered := errors.AsType[*mysql.MySQLError](err)
	return answered && slices.Contains(numbers, errorNumber(answer.Number))
}

// IsDuplicate reports whether a statement failed on a unique key. On shards, that may have ended its transaction.
func IsDuplicate(err error) bool { return is(err, duplicateKey) }

// IsLockConflict reports whether a statement gave up on another transaction's lock.
func IsLockConflict(err error) bool { return is(err, lockTimeout, deadlock) }

// IsMissingTable reports whether a statement named a table that does not exist.
func IsMissingTable(err error) bool { return is(err, noSuchTable) }

func isReadOnly(err error) bool { return is(err, readOnlyServer, readOnlyTransaction, readOnlyMode) }

func isLasting(err error) bool {
	answer, answered := errors.AsType[*mysql.MySQLError](err)
	if !answered || is(err, userConnectionLimit, userResourceLimit) {
		return false
	}
	return is(err, statementLogging) || slices.Contains(lastingClasses, string(answer.SQLState[:2]))
}

// failure tells callers whether to repeat their request. The cause goes only to the log.
func failure(err error) error {
	if err == nil {
		return nil
	}
	if isLasting(err) {
		return &reason.Error{
			Reason:  reason.Internal,
			Message: "the database refused a statement; the server's log has the cause", Cause: err,
		}
	}
	return reason.Outage("the database", err)
}
