package function

import (
	"bytes"
	"compress/zlib"
	"crypto/aes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

// These digest, encode, compress and encrypt strings.
var packings = family{
	"crc32":   define("b", unsigned, func(c *call) any { return crc32.ChecksumIEEE(eval.Bytes(c.text(0))) }),
	"soundex": define("t", derived(func(c *call) int { return allTogether(c) + 4 }), soundex),
	"from_base64": define("s", bytesOf(timesFirst(1)), func(c *call) any {
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(c.text(0)), ""))
		if err != nil {
			return nil
		}
		return data
	}),
	"uncompressed_length": define("b", integer, func(c *call) any { return uncompressedLength(c.text(0)) }),
	"uncompress":          define("b", bytesOf(unbounded), uncompress),
	"aes_encrypt":         define("bb", bytesOf(func(c *call) int { return timesFirst(4)(c) + aes.BlockSize }), crypt(true)),
	"aes_decrypt":         define("bb", bytesOf(timesFirst(1)), crypt(false)),
}

// soundex is the variant that keeps every digit, and drops vowels before repeats.
func soundex(c *call) any {
	const digits = "01230120022455012623010202"
	var code []rune
	last := byte('0')
	for _, r := range c.text(0) {
		digit := byte('0')
		if r < unicode.MaxASCII && unicode.IsLetter(r) {
			r = unicode.ToUpper(r)
			digit = digits[r-'A']
		} else if r < 'À' || c.binary() {
			continue
		}
		if len(code) == 0 {
			code, last = append(code, r), digit
		} else if digit != '0' && digit != last {
			code, last = append(code, rune(digit)), digit
		}
	}
	for len(code) > 0 && len(code) < 4 {
		code = append(code, '0')
	}
	return string(code)
}

const lengthSize = 4

func uncompressedLength(packed string) int {
	if len(packed) <= lengthSize {
		return 0
	}
	return int(binary.LittleEndian.Uint32(eval.Bytes(packed)) & (1<<30 - 1))
}

// uncompress makes no more than the length that the data declares.
func uncompress(c *call) any {
	packed, length := c.text(0), uncompressedLength(c.text(0))
	if packed == "" {
		return ""
	}
	if !c.room(length) {
		return nil
	}
	r, err := zlib.NewReader(strings.NewReader(packed[min(lengthSize, len(packed)):]))
	if err == nil {
		if data, err := io.ReadAll(io.LimitReader(r, int64(length)+1)); err == nil && len(data) <= length {
			return data
		}
	}
	return c.warn(sqlerr.CorruptZlibData.New())
}

// crypt is MySQL's default, AES-128 in ECB mode, with the key folded to one block.
func crypt(encrypt bool) body {
	return func(c *call) any {
		if mode := c.setting("block_encryption_mode"); mode != nil && mode != "aes-128-ecb" {
			return c.fail(sqlerr.Unsupported("a block_encryption_mode other than aes-128-ecb"))
		}
		var key [aes.BlockSize]byte
		for i, b := range []byte(c.text(1)) {
			key[i%len(key)] ^= b
		}
		cipher, err := aes.NewCipher(key[:])
		data := []byte(c.text(0))
		if padding := aes.BlockSize - len(data)%aes.BlockSize; encrypt {
			data = append(data, bytes.Repeat([]byte{byte(padding)}, padding)...)
		}
		if err != nil || len(data) == 0 || len(data)%aes.BlockSize != 0 {
			return c.fail(err)
		}
		for block := range slices.Chunk(data, aes.BlockSize) {
			if encrypt {
				cipher.Encrypt(block, block)
			} else {
				cipher.Decrypt(block, block)
			}
		}
		if encrypt {
			return data
		}
		padding := data[len(data)-1]
		if text, ok := bytes.CutSuffix(data, bytes.Repeat([]byte{padding}, int(padding))); ok && padding >= 1 && padding <= aes.BlockSize {
			return text
		}
		return nil
	}
}
