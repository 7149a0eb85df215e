package syntax

import "slices"

// leadingWords may stand before a parenthesis without naming a function.
var leadingWords = wordSet(`all and as between by distinct distinctrow div else escape for from having in is like not on or regexp
	rlike select then when where xor`)

// PipesAsCalls spells each a || b as CONCAT(a, b), so that text written under
// PIPES_AS_CONCAT means the same without it.
func (s Spelled) PipesAsCalls() Spelled {
	out := slices.Clone(s)
	for i := range s {
		if s[i].IsAny("+", "-") && endsOperand(s.At(i-1)) && !leadingWords.holds(s.At(i-1)) {
			continue // It is no sign.
		}
		// The first start that reaches an operator is that of its whole left operand.
		end := s.operandEnd(i)
		if end == i || !out.At(end).Is("||") {
			continue
		}
		for ; s.At(end).Is("||"); end = s.operandEnd(end + 1) {
			out[end].Text, out[end].Space = ",", ""
		}
		out[i].Text = " CONCAT(" + out[i].Text
		out[end-1].Text += ")"
	}
	return Spell(out.String(), Mode{})
}

// operandEnd returns the index after the operand of || that begins at start, or start if none does.
// Only unary operators and COLLATE bind tighter than ||.
func (s Spelled) operandEnd(start int) int {
	i := start
	for s.At(i).IsAny("+", "-", "~", "!", "BINARY") {
		i++
	}
	switch t := s.At(i); {
	case t.IsAny("(", "CASE"):
		i = s.groupEnd(i)
	case t.Kind == Symbol || t.Kind == EOF || leadingWords.holds(t):
		return start
	default:
		for i++; s.At(i).Is("."); {
			i += 2
		}
		introduces := t.Kind == String || t.Kind == Word && (t.Text[0] == '_' || t.IsAny("N", "DATE", "TIME", "TIMESTAMP"))
		for introduces && (s.At(i).Kind == String || s.At(i).Kind == Hex || s.At(i).Kind == Bit) {
			i++
		}
		if s.At(i).Is("(") {
			i = s.groupEnd(i)
		}
	}
	for s.At(i).IsAny("OVER", "AGAINST", "COLLATE", "->", "->>") {
		i = s.groupEnd(i + 1)
	}
	return min(i, len(s))
}

// groupEnd returns the index after the parentheses or the CASE that open at i, or else after that token.
func (s Spelled) groupEnd(i int) int {
	for depth := 0; i < len(s); {
		if s[i].IsAny("(", "CASE") {
			depth++
		} else if s[i].Is(")") || s[i].Is("END") && endsOperand(s.At(i-1)) && !s.At(i-1).Is("AS") {
			depth--
		}
		if i++; depth <= 0 {
			break
		}
	}
	return i
}
