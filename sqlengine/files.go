package sqlengine

import (
	"errors"
	"io"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

var loadFileFunction = session.Function{MinArgs: 1, MaxArgs: 1, Type: types.LongBlob, Call: loadFile}

// loadFile is LOAD_FILE, which gives NULL for a file that is missing or forbidden.
func loadFile(ctx *sql.Context, args []*string) (any, error) {
	s := session.Of(ctx)
	if args[0] == nil || s.Authority.Require(sql.PrivilegeType_File, "", "", "") != nil {
		return nil, nil
	}
	file, err := s.OpenFile(*args[0])
	if err != nil {
		return nil, nil
	}
	limit := s.Settings.MaxAllowedPacket
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if int64(len(content)) > limit {
		s.Warn(sqlerr.ResultTooLarge.New("load_file", limit))
		return nil, nil
	}
	return content, nil
}
