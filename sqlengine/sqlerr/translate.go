package sqlerr

import (
	"context"
	"errors"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	goerrors "gopkg.in/src-d/go-errors.v1"

	"github.com/percodb/percodb/kv"
	"github.com/percodb/percodb/txn"
)

// Errors that carry the lower layer's own message.
var (
	storeLimit  = Code{1118, "42000", "%v"}
	storeFull   = Code{1114, "HY000", "%v"}
	outOfReach  = Code{1210, "HY000", "Incorrect arguments to AS OF: %v"}
	commitLost  = Code{1180, "HY000", "Got an error during COMMIT: %v"}
	invalidText = Code{3140, "22032", ""}
	invalidGIS  = Code{3037, "22023", ""}
)

var engineKinds = []struct {
	kind *goerrors.Kind
	code Code
}{
	{sql.ErrSyntaxError, Parse},
	{sql.ErrUnsupportedSyntax, NotSupportedYet},
	{sql.ErrUnsupportedFeature, NotSupportedYet},
	{sql.ErrInvalidArgumentNumber, WrongParameterCount},
	{sql.ErrInvalidArgument, WrongArguments},
	{sql.ErrInvalidArgumentType, WrongArguments},
	{sql.ErrInvalidArgumentDetails, WrongArguments},
	{sql.ErrInvalidOperandColumns, OperandColumns},
	{sql.ErrCollationUnknown, UnknownCollation},
	{sql.ErrCharSetUnknown, UnknownCharacterSet},
	{sql.ErrInvalidJson, invalidText},
	{sql.ErrInvalidGISData, invalidGIS},
}

// From returns err as a client should see it.
func From(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	switch {
	case errors.Is(err, txn.ErrOutcomeUnknown):
		e := commitLost.New(err)
		e.Fatal = true
		return e
	case errors.Is(err, txn.ErrConflict), errors.Is(err, txn.ErrStale):
		return Deadlock.WithMessage("Transaction conflicts with one that committed first; try restarting transaction")
	case errors.Is(err, txn.ErrDeadlock):
		return Deadlock.New()
	case errors.Is(err, txn.ErrLockTimeout):
		return LockWaitTimeout.New()
	case errors.Is(err, txn.ErrLocked):
		return LockNoWait.New()
	case errors.Is(err, txn.ErrReadOnly):
		return ReadOnlyTransaction.New()
	case errors.Is(err, txn.ErrTooOld), errors.Is(err, txn.ErrFuture):
		return outOfReach.New(err)
	case errors.Is(err, txn.ErrExhausted):
		return AutoIncrementExhausted.New()
	case errors.Is(err, txn.ErrTooLarge):
		return storeLimit.New(err)
	case errors.Is(err, kv.ErrFull):
		return storeFull.New(err)
	case errors.Is(err, context.DeadlineExceeded):
		return QueryTimeout.New()
	case errors.Is(err, context.Canceled):
		return QueryInterrupted.New()
	}
	return fromEngine(err)
}

func fromEngine(err error) *Error {
	for _, k := range engineKinds {
		if k.kind.Is(err) {
			return k.code.WithMessage(err.Error())
		}
	}
	cast := sql.CastSQLError(err)
	if cast.Num == mysql.ERUnknownError {
		return Unknown.New(err.Error())
	}
	return &Error{Number: uint16(cast.Num), State: cast.State, Message: err.Error()}
}
