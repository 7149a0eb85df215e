package syntax

import "slices"

// Operators that vitess lacks arrive in the tree as calls of these functions,
// whose names no bare word can spell.
const (
	// AssignFunction('x', e) is @x := e.
	AssignFunction = ":="
	// MemberOfFunction(v, array) is v MEMBER OF (array).
	MemberOfFunction = "member of"
)

// rewriteLiterals joins adjacent strings, which vitess does by recursion, and
// respells N'a' and 0b1.
func rewriteLiterals(tokens []Token, _ Mode) ([]Token, error) {
	out := tokens[:0]
	for i := 0; i < len(tokens); i++ {
		t := tokens[i]
		if t.Kind == Bit && t.Text[0] == '0' {
			t = standIn("b'"+t.Text[2:]+"'", t)[0]
		}
		if t.Kind == String && tokenAt(tokens, i+1).Kind == String {
			first := i
			var joined []byte
			for ; tokenAt(tokens, i).Kind == String; i++ {
				joined = append(joined, tokens[i].Value(Mode{})...)
			}
			t = standIn(QuoteString(string(joined)), tokens[first:i]...)[0]
			i--
		}
		out = append(out, t)
	}
	return out, nil
}

func rewriteMemberOf(tokens []Token, _ Mode) ([]Token, error) {
	if !slices.ContainsFunc(tokens, func(t Token) bool { return t.Is("MEMBER") }) {
		return tokens, nil
	}
	out := make([]Token, 0, len(tokens))
	for i := 0; i < len(tokens); i++ {
		if !matches(tokens, i, "MEMBER", "OF", "(") {
			out = append(out, tokens[i])
			continue
		}
		out = slices.Insert(out, operandStart(out), made(Quote(MemberOfFunction)+"(")...)
		out = append(out, made(",")...)
		i += 2
	}
	return out, nil
}

var (
	arithmeticSymbols = []string{".", "+", "-", "*", "/", "%", "^", "&", "|", "<<", ">>", "~", "->", "->>"}
	arithmeticWords   = wordSet("div mod collate binary interval")
	valueWords        = wordSet("null true false current_date current_time current_timestamp current_user")
	functionWords     = wordSet("char convert database insert left mod repeat replace right")
)

// operandStart returns where the arithmetic expression that ends tokens begins.
func operandStart(tokens []Token) int {
	i := len(tokens) - 1
	for cases := 0; i >= 0; i-- {
		switch t := tokens[i]; {
		case t.Is(")"):
			i = max(partner(tokens, i), 0)
			if before := tokenAt(tokens, i-1); functionWords.holds(before) || before.Is("IF") {
				i--
			}
		case t.Is("END") && endsOperand(tokenAt(tokens, i-1)):
			cases++
		case t.Is("CASE") && cases > 0:
			cases--
		case cases > 0:
		case t.Kind == Symbol:
			if !t.IsAny(arithmeticSymbols...) {
				return i + 1
			}
		case t.Kind == Word && !t.IsName() && !arithmeticWords.holds(t) && !valueWords.holds(t):
			return i + 1
		}
	}
	return 0
}

// clauseWords end an expression. The words of operators are not among them.
var clauseWords = wordSet(`
	as asc desc else except for from group having intersect into join limit lock on order then union when where window`)

// rewriteAssignments turns := into = where it belongs to a SET list, and
// @x := e into a call. The operator binds loosest, so e runs as far as it can.
func rewriteAssignments(tokens []Token, _ Mode) ([]Token, error) {
	if !slices.ContainsFunc(tokens, func(t Token) bool { return t.Is(":=") }) {
		return tokens, nil
	}
	out := make([]Token, 0, len(tokens))
	var open []int // The depth of each call that is still to be closed.
	depth := 0
	closeCalls := func() {
		for len(open) > 0 && open[len(open)-1] == depth {
			out, open = append(out, made(")")...), open[:len(open)-1]
		}
	}
	for i := 0; i < len(tokens); i++ {
		t, before := tokens[i], tokenAt(tokens, i-1)
		isAlias := (t.IsName() || t.Kind == String) && endsOperand(before) && !t.IsAny("ESCAPE", "SOUNDS") &&
			!tokenAt(tokens, i-2).Is("INTERVAL") && !before.IsAny("DATE", "TIME", "TIMESTAMP", "OVER") && before.Text[0] != '_'
		if t.IsAny(",", ")") || clauseWords.holds(t) || isAlias {
			closeCalls()
		}
		switch {
		case t.IsAny("(", "CASE"):
			depth++
		case t.Is(")"), t.Is("END") && endsOperand(before):
			depth--
		case t.Is(":=") && depth == 0 && len(open) == 0:
			t = standIn("=", t)[0]
		case t.Kind == UserVar && matches(tokens, i+1, ":=") &&
			(!tokens[0].Is("SET") || depth > 0 || !before.IsAny("SET", ",")):
			if len(open) == MaxNesting {
				return nil, ErrNesting()
			}
			out = append(out, standIn(Quote(AssignFunction)+"("+QuoteString(t.Value(Mode{}))+",", t)...)
			open = append(open, depth)
			i++
			continue
		}
		out = append(out, t)
	}
	closeCalls()
	return out, nil
}
