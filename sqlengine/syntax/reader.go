package syntax

import (
	"reflect"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Reader is a Cursor that keeps its first error, for grammars with many
// clauses. After an error it stands at the end of the text, so loops end.
type Reader struct {
	*Cursor
	err error
}

// NewReader starts before the first token of text.
func NewReader(text string, mode Mode) *Reader { return &Reader{Cursor: NewCursor(text, mode)} }

// Check records err, unless it is nil or comes second.
func (r *Reader) Check(err error) {
	if err != nil && r.err == nil {
		r.err, *r.Cursor = err, *NewCursor("", r.Mode())
	}
}

// Fail records a syntax error at the next token.
func (r *Reader) Fail() { r.Check(r.SyntaxError()) }

// Err returns the first error.
func (r *Reader) Err() error { return r.err }

// Finish requires the end of the text, and returns the first error.
func (r *Reader) Finish() error {
	r.Check(r.ExpectEnd())
	return r.err
}

// Need takes these words, in order.
func (r *Reader) Need(words ...string) { r.Check(r.Expect(words...)) }

// AcceptAny takes one of words if it is next, and returns it as given.
func (r *Reader) AcceptAny(words ...string) string {
	for _, word := range words {
		if r.Accept(word) {
			return word
		}
	}
	return ""
}

// NeedAny takes one of words, and returns it as given.
func (r *Reader) NeedAny(words ...string) string {
	word := r.AcceptAny(words...)
	if word == "" {
		r.Fail()
	}
	return word
}

// NeedName takes an identifier.
func (r *Reader) NeedName() string {
	name, err := r.Name()
	r.Check(err)
	return name
}

// AcceptName takes an identifier if one is next.
func (r *Reader) AcceptName() string {
	if !r.Peek().IsName() {
		return ""
	}
	return r.NeedName()
}

// NeedNames takes a list of identifiers in parentheses.
func (r *Reader) NeedNames() (names []string) {
	r.Need("(")
	r.List(func() { names = append(names, r.NeedName()) })
	r.Need(")")
	return names
}

// ObjectName names a table or another member of a database, which may be empty.
type ObjectName struct{ Database, Name string }

func (n ObjectName) String() string { return n.Database + "." + n.Name }

// Quoted returns the name, with its database, as SQL.
func (n ObjectName) Quoted() string { return Quote(n.Database) + "." + Quote(n.Name) }

// NeedObject takes name or db.name.
func (r *Reader) NeedObject() ObjectName {
	db, name, err := r.QualifiedName()
	r.Check(err)
	return ObjectName{db, name}
}

// NeedObjects takes a list of object names.
func (r *Reader) NeedObjects() (names []ObjectName) {
	r.List(func() { names = append(names, r.NeedObject()) })
	return names
}

// NeedString takes a string literal.
func (r *Reader) NeedString() string {
	text, err := r.StringLiteral()
	r.Check(err)
	return text
}

// NeedNumber takes an unsigned integer.
func (r *Reader) NeedNumber() uint64 {
	n, err := strconv.ParseUint(r.Peek().Text, 10, 64)
	if err != nil {
		r.Fail()
	}
	r.Next()
	return n
}

// NeedGroup takes a pair of parentheses, and returns the text between them.
func (r *Reader) NeedGroup() string {
	r.Need("(")
	text := r.Until()
	r.Need(")")
	return text
}

// List calls item for each item of a list separated by commas.
func (r *Reader) List(item func()) {
	for more := true; more; more = r.Accept(",") {
		item()
	}
}

// Visit calls f with a pointer to each node of a tree, parents first. A node
// that its parent holds in an interface by value is passed as a copy.
func Visit(tree ast.SQLNode, f func(node any)) {
	visit(reflect.ValueOf(tree), func(v reflect.Value) {
		switch {
		case !v.CanInterface():
		case v.CanAddr():
			f(v.Addr().Interface())
		default:
			copied := reflect.New(v.Type())
			copied.Elem().Set(v)
			f(copied.Interface())
		}
	})
}
