package explain

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
)

type jsonQuery struct {
	Block *jsonBlock `json:"query_block"`
}

type jsonBlock struct {
	ID         any         `json:"select_id"`
	Type       any         `json:"select_type"`
	Message    any         `json:"message,omitempty"`
	Table      *jsonTable  `json:"table,omitempty"`
	Loop       []jsonStep  `json:"nested_loop,omitempty"`
	Subqueries []jsonQuery `json:"subqueries,omitempty"`
}

type jsonStep struct {
	Table *jsonTable `json:"table"`
}

type jsonTable struct {
	Name      any      `json:"table_name"`
	Access    any      `json:"access_type"`
	Possible  []string `json:"possible_keys,omitempty"`
	Key       any      `json:"key,omitempty"`
	KeyLength any      `json:"key_length,omitempty"`
	Ref       []string `json:"ref,omitempty"`
	Rows      any      `json:"rows_examined_per_scan,omitempty"`
	Filtered  string   `json:"filtered,omitempty"`
	Extra     any      `json:"extra,omitempty"`
}

// JSON returns the rows of Table as a document, under the names of MySQL's first JSON format.
func JSON(rows []sql.Row) (string, error) {
	var blocks []jsonQuery
	for _, row := range rows {
		if n := len(blocks); n == 0 || blocks[n-1].Block.ID != row[0] {
			blocks = append(blocks, jsonQuery{&jsonBlock{ID: row[0], Type: row[1]}})
		}
		blocks[len(blocks)-1].Block.add(row)
	}
	top := jsonQuery{&jsonBlock{}}
	if len(blocks) > 0 {
		top, blocks[0].Block.Subqueries = blocks[0], blocks[1:]
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(top)
	return strings.TrimSpace(text.String()), err
}

func (b *jsonBlock) add(row sql.Row) {
	if row[2] == nil {
		b.Message = row[11]
		return
	}
	t := &jsonTable{Name: row[2], Access: row[4], Possible: list(row[5]), Key: row[6], KeyLength: row[7], Ref: list(row[8]), Rows: row[9], Extra: row[11]}
	if row[10] != nil {
		t.Filtered = fmt.Sprint(row[10])
	}
	switch {
	case b.Table != nil:
		b.Table, b.Loop = nil, []jsonStep{{b.Table}, {t}}
	case b.Loop != nil:
		b.Loop = append(b.Loop, jsonStep{t})
	default:
		b.Table = t
	}
}

func list(field any) []string {
	if text, ok := field.(string); ok {
		return strings.Split(text, ",")
	}
	return nil
}
