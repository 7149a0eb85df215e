package value

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/encodings"
)

// IsASCII reports whether every byte of s is below 0x80.
func IsASCII(s string) bool {
	var seen byte
	for i := range len(s) {
		seen |= s[i]
	}
	return seen < utf8.RuneSelf
}

// sameBytes reports whether s is spelled alike in charset and in UTF-8.
func sameBytes(charset sql.CharacterSetID, s string) bool {
	switch charset {
	case sql.CharacterSet_utf8mb4, sql.CharacterSet_binary, sql.CharacterSet_Unspecified:
		return true
	case sql.CharacterSet_utf16, sql.CharacterSet_utf32, sql.CharacterSet_swe7:
		return false
	}
	return charset.Encoder() == nil || IsASCII(s)
}

// Encode returns UTF-8 text in the given character set, with '?' for each
// character that the set lacks. It returns text itself if nothing changes.
func Encode(charset sql.CharacterSetID, text []byte) []byte {
	if sameBytes(charset, encodings.BytesToString(text)) {
		return text
	}
	encoder, encoded := charset.Encoder(), make([]byte, 0, len(text))
	for len(text) > 0 {
		_, size := utf8.DecodeRune(text)
		char, ok := encoder.EncodeRune(text[:size])
		if !ok {
			char, _ = encoder.EncodeRune([]byte{'?'})
		}
		encoded, text = append(encoded, char...), text[size:]
	}
	return encoded
}

// Spelling returns the bytes that text of the given character set consists of.
// Unlike Encode it leaves a subset of UTF-8 alone, whose literals may hold any
// bytes on their way into a binary column.
func Spelling(charset sql.CharacterSetID, text []byte) []byte {
	if !Recodes(charset) {
		return text
	}
	return Encode(charset, text)
}

// Recodes reports whether statements in a client's character set are converted to UTF-8 on arrival.
// The others keep every byte, since their strings may be binary data.
func Recodes(charset sql.CharacterSetID) bool {
	switch charset {
	case sql.CharacterSet_utf8mb4, sql.CharacterSet_utf8mb3, sql.CharacterSet_ascii, sql.CharacterSet_binary:
		return false
	}
	return true
}

// PadToUnits puts zeros before binary data until it is whole code units of a character set, as MySQL does.
func PadToUnits(charset sql.CharacterSetID, data string) string {
	unit := 1
	switch charset {
	case sql.CharacterSet_utf16:
		unit = 2
	case sql.CharacterSet_utf32:
		unit = 4
	}
	return strings.Repeat("\x00", (unit-len(data)%unit)%unit) + data
}

// Decode returns bytes in the given character set as UTF-8, with '?' for each
// byte that spells no character. Bad is the offset of the first such, or -1.
// Binary data is returned as it is.
func Decode(charset sql.CharacterSetID, data string) (text string, bad int) {
	if charset == sql.CharacterSet_binary || sameBytes(charset, data) && utf8.ValidString(data) {
		return data, -1
	}
	bad = -1
	decoded := make([]byte, 0, len(data))
	for at := 0; at < len(data); {
		char, size := decodeCharacter(charset, data[at:])
		if size == 0 {
			if char, size = []byte{'?'}, 1; bad < 0 {
				bad = at
			}
		}
		decoded, at = append(decoded, char...), at+size
	}
	return encodings.BytesToString(decoded), bad
}

func decodeCharacter(charset sql.CharacterSetID, data string) (char []byte, size int) {
	if sameBytes(charset, "é") {
		if r, size := utf8.DecodeRuneInString(data); r != utf8.RuneError || size > 1 {
			return encodings.StringToBytes(data[:size]), size
		}
		return nil, 0
	}
	for size := 1; size <= min(len(data), int(charset.MaxLength())); size++ {
		if char, ok := charset.Encoder().DecodeRune(encodings.StringToBytes(data[:size])); ok {
			return char, size
		}
	}
	return nil, 0
}

// Restrict returns UTF-8 text with '?' for each character that the set lacks
// and each byte that is no character. Bad is the offset of the first, or -1.
func Restrict(charset sql.CharacterSetID, text string) (kept string, bad int) {
	kept, bad = Decode(sql.CharacterSet_utf8mb4, text)
	if sameBytes(charset, kept) {
		return kept, bad
	}
	restricted := make([]byte, 0, len(kept))
	for at, r := range kept {
		char := encodings.StringToBytes(kept[at : at+utf8.RuneLen(r)])
		if _, ok := charset.Encoder().EncodeRune(char); !ok {
			if char = []byte{'?'}; bad < 0 || at < bad {
				bad = at
			}
		}
		restricted = append(restricted, char...)
	}
	return encodings.BytesToString(restricted), bad
}

// Prefix returns the first n characters of text, or all of it if it has fewer.
func Prefix(text string, n int) string {
	if n >= len(text) {
		return text
	}
	for at := range text {
		if n--; n < 0 {
			return text[:at]
		}
	}
	return text
}
