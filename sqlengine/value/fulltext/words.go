// Package fulltext splits text into words, and matches and ranks it against a
// search, by the rules of InnoDB's default parser.
//
// Which words a text has is part of the on-disk format of FULLTEXT indexes.
package fulltext

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The lengths, in characters, of the words that are indexed.
const (
	shortestWord = 3
	longestWord  = 84
)

// stopwords are those of InnoDB's default list that are long enough to matter.
var stopwords = []string{
	"about", "are", "com", "for", "from", "how", "that", "the", "this", "und", "was", "what", "when", "where", "who", "will", "with", "www",
}

func inWord(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
}

// tokens returns all words of a text.
func tokens(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(text, func(r rune) bool { return !inWord(r) })
}

func indexed(word string) bool {
	length := utf8.RuneCountInString(word)
	return length >= shortestWord && length <= longestWord &&
		(length > len("about") || !slices.ContainsFunc(stopwords, func(s string) bool { return strings.EqualFold(s, word) }))
}

// Words returns the words of a text that are indexed, with repetitions.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range tokens(text) {
			if indexed(word) && !yield(word) {
				return
			}
		}
	}
}
