package syntax

import "slices"

var comparisons = []string{"=", "<", ">", "<=", ">=", "<>", "!=", "<=>"}

func isOperatorSymbol(t Token) bool { return t.Kind == Symbol && !t.IsAny("(", ")", ",", ";") }

// rewritePredicates respells IS UNKNOWN, ROW(a, b), EXISTS as an operand, and
// the escapes of ODBC.
func rewritePredicates(tokens []Token, _ Mode) ([]Token, error) {
	if !slices.ContainsFunc(tokens, func(t Token) bool { return t.IsAny("UNKNOWN", "ROW", "EXISTS", "{") }) {
		return tokens, nil
	}
	out := make([]Token, 0, len(tokens))
	closeAfter := map[int]bool{}
	inValues := false
	for i := 0; i < len(tokens); i++ {
		t, before := tokens[i], tokenAt(tokens, i-1)
		switch {
		case t.Is("UNKNOWN") && (before.Is("IS") || matches(tokens, i-2, "IS", "NOT")):
			t = standIn("NULL", t)[0]
		case matches(tokens, i, "ROW", "("):
			if inValues = before.IsAny("VALUES", "VALUE") || inValues && before.Is(","); !inValues {
				t = standIn("(", t, tokens[i+1])[0]
				i++
			}
		case matches(tokens, i, "EXISTS", "("):
			if end := partner(tokens, i+1); isOperatorSymbol(before) || end > 0 && isOperatorSymbol(tokenAt(tokens, end+1)) {
				out, closeAfter[end] = append(out, made("(")...), true
			}
		case t.Is("{") && matches(tokens, i+3, "}") && tokens[i+1].IsAny("d", "t", "ts") && tokens[i+2].Kind == String:
			kind := map[byte]string{'d': "DATE", 't': "TIME", 's': "DATETIME"}[tokens[i+1].Text[len(tokens[i+1].Text)-1]|0x20]
			out = append(out, standIn("CAST("+tokens[i+2].Text+" AS "+kind+")", tokens[i:i+4]...)...)
			i += 3
			continue
		}
		if out = append(out, t); closeAfter[i] {
			out = append(out, made(")")...)
		}
	}
	return out, nil
}

// bracketPredicate mends tokens that vitess refused at index at, because one
// predicate is the operand of another. It returns nil if that is not the cause.
// This cannot be a rewrite: only the grammar knows which = is an assignment.
func bracketPredicate(tokens []Token, at int) []Token {
	from, to := operandStart(tokens[:at]), at
	switch t := tokenAt(tokens, at); {
	case t.Is("LIKE") && tokens[at-1].Is("SOUNDS"):
		end := operandEnd(tokens, at+1)
		return slices.Concat(tokens[:from], made("SOUNDEX("), tokens[from:at-1], made(") = SOUNDEX("),
			tokens[at+1:end], made(")"), tokens[end:])
	case t.IsAny(comparisons...):
		// (a LIKE b) = c: back over the operator words and their operands.
		if matches(tokens, from-1, "AND") {
			from = operandStart(tokens[:from-1])
		}
		for from > 0 && tokens[from-1].IsAny("NOT", "IS", "IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE") {
			from--
		}
		if from > 0 && tokens[from-1].IsAny(comparisons...) {
			from--
		}
		from = operandStart(tokens[:from])
	case t.IsAny("NOT", "IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE") && tokenAt(tokens, from-1).IsAny(comparisons...):
		// a = (b LIKE c)
		if t.Is("NOT") {
			to++
		}
		between := tokenAt(tokens, to).Is("BETWEEN")
		if to = operandEnd(tokens, to+1); between {
			to = operandEnd(tokens, to+1)
		}
	default:
		return nil
	}
	return slices.Concat(tokens[:from], made("("), tokens[from:to], made(")"), tokens[to:])
}

// operandEnd returns where the arithmetic expression that begins at i ends.
func operandEnd(tokens []Token, i int) int {
	for operand := false; i < len(tokens); i++ {
		switch t := tokens[i]; {
		case t.Is("("):
			if i, operand = partner(tokens, i), true; i < 0 {
				return len(tokens)
			}
		case t.IsAny(arithmeticSymbols...), arithmeticWords.holds(t), t.Is("ESCAPE"):
			operand = false
		case operand, t.Kind == Symbol:
			return i
		default:
			operand = true
		}
	}
	return len(tokens)
}

// flattenLogic drops the parentheses that a generator puts around each step of
// a chain, as in ((a OR b) OR c), so that its length does not count as nesting.
func flattenLogic(tokens []Token) []Token {
	type group struct {
		open int
		// loosest is "OR" or "AND" while those join the group's terms, and ","
		// once it is anything but one expression of them.
		loosest string
	}
	var groups []group
	dropped := make([]bool, len(tokens))
	for i, t := range tokens {
		if t.Is("(") {
			groups = append(groups, group{i, "AND"})
			continue
		}
		if len(groups) == 0 {
			continue
		}
		switch g := &groups[len(groups)-1]; {
		case t.IsAny(",", "SELECT", "TABLE", "VALUES", ":=", "XOR", "||", "BETWEEN"):
			g.loosest = ","
		case t.Is("OR") && g.loosest == "AND":
			g.loosest = "OR"
		case t.Is(")"):
			groups = groups[:len(groups)-1]
			before, after := tokenAt(tokens, g.open-1), tokenAt(tokens, i+1)
			leads := before.Is("(") && after.IsAny("OR", g.loosest)
			trails := after.Is(")") && before.IsAny("OR", g.loosest)
			if len(groups) > 0 && g.loosest != "," && groups[len(groups)-1].loosest != "," && (leads || trails) {
				dropped[g.open], dropped[i] = true, true
				if g.loosest == "OR" {
					groups[len(groups)-1].loosest = "OR"
				}
			}
		}
	}
	out := tokens[:0]
	for i, t := range tokens {
		if !dropped[i] {
			out = append(out, t)
		}
	}
	return out
}
