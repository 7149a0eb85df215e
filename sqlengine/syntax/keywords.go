package syntax

import (
	"iter"
	"maps"
	"strings"
)

var reservedWords = wordSet(`
	accessible add all alter analyze and as asc asensitive before between bigint binary blob both by call cascade
	case change char character check collate column condition constraint continue convert create cross cume_dist
	current_date current_time current_timestamp current_user cursor database databases day_hour day_microsecond
	day_minute day_second dec decimal declare default delayed delete dense_rank desc describe deterministic
	distinct distinctrow div double drop dual each else elseif empty enclosed escaped except exists exit explain
	false fetch first_value float float4 float8 for force foreign from fulltext function generated get grant
	group grouping groups having high_priority hour_microsecond hour_minute hour_second if ignore in index infile
	inner inout insensitive insert int int1 int2 int3 int4 int8 integer intersect interval into io_after_gtids
	io_before_gtids is iterate join json_table key keys kill lag last_value lateral lead leading leave left like
	limit linear lines load localtime localtimestamp lock long longblob longtext loop low_priority match maxvalue
	mediumblob mediumint mediumtext middleint minute_microsecond minute_second mod modifies natural
	no_write_to_binlog not nth_value ntile null numeric of on optimize optimizer_costs option optionally or order
	out outer outfile over partition percent_rank precision primary procedure purge range rank read read_write
	reads real recursive references regexp release rename repeat replace require resignal restrict return revoke
	right rlike row row_number rows schema schemas second_microsecond select sensitive separator set show signal
	smallint spatial specific sql sql_big_result sql_calc_found_rows sql_small_result sqlexception sqlstate
	sqlwarning ssl starting stored straight_join system table terminated then tinyblob tinyint tinytext to
	trailing trigger true undo union unique unlock unsigned update usage use using utc_date utc_time
	utc_timestamp values varbinary varchar varcharacter varying virtual when where while window with write xor
	year_month zerofill`)

// operatorWords are the keywords that an operand must follow.
var operatorWords = wordSet(`
	and between binary by case collate distinct div else elseif escape having if in interval is like mod not on or
	regexp return rlike select then until when where while xor`)

type words map[string]struct{}

func wordSet(list string) words {
	set := words{}
	for word := range strings.FieldsSeq(list) {
		set[word] = struct{}{}
	}
	return set
}

// has looks up a word in any case, without allocating.
func (w words) has(word string) bool {
	var lower [32]byte
	if len(word) > len(lower) {
		return false
	}
	for i := range len(word) {
		lower[i] = word[i]
		if 'A' <= word[i] && word[i] <= 'Z' {
			lower[i] |= 0x20
		}
	}
	_, ok := w[string(lower[:len(word)])]
	return ok
}

func (w words) holds(t Token) bool { return t.Kind == Word && w.has(t.Text) }

// Reserved reports whether MySQL refuses word as an unquoted name.
func Reserved(word string) bool { return reservedWords.has(word) }

// ReservedWords yields those words in lower case, in no order.
func ReservedWords() iter.Seq[string] { return maps.Keys(reservedWords) }

// endsOperand reports whether an expression could end with t. After any other
// token, an unreserved keyword such as END must be a name.
func endsOperand(t Token) bool {
	if t.Kind == Symbol {
		return t.Text == ")"
	}
	return t.Kind != EOF && !operatorWords.holds(t)
}
