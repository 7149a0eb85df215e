package function

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
)

// These read and write IP addresses and UUIDs.
var addresses = family{
	"inet_aton": define("s", unsigned, func(c *call) any {
		parts, ok := dottedBytes(c.text(0))
		if !ok {
			return c.wrongString(0)
		}
		var address [4]byte // In a short form, the last part is still the last byte.
		copy(address[:], parts[:len(parts)-1])
		address[3] = parts[len(parts)-1]
		return binary.BigEndian.Uint32(address[:])
	}),
	"inet_ntoa": define("i", plain(upTo(15)), func(c *call) any {
		if c.int(0) < 0 || c.int(0) > math.MaxUint32 {
			return c.warn(sqlerr.WrongValueForFunction.New("integer", c.exprs[0], c.name))
		}
		return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(c.int(0))))).String()
	}),
	"inet6_aton": define("s", bytesOf(upTo(16)), func(c *call) any {
		if address := parseAddress(c.text(0)); address.IsValid() {
			return address.AsSlice()
		}
		return c.wrongString(0)
	}),
	"inet6_ntoa": define("b", plain(upTo(39)), func(c *call) any {
		address, ok := netip.AddrFromSlice(eval.Bytes(c.text(0)))
		switch {
		case !ok || c.class(0) != value.Binary:
			return c.wrongString(0)
		case isCompatible(c.text(0)) && c.text(0)[12:14] != "\x00\x00":
			return "::" + netip.AddrFrom4([4]byte(address.AsSlice()[12:])).String()
		}
		return address.String()
	}),
	"is_ipv4":        define("s", integer, func(c *call) any { return parseAddress(c.text(0)).Is4() }).predicate(),
	"is_ipv6":        define("s", integer, func(c *call) any { return parseAddress(c.text(0)).Is6() }).predicate(),
	"is_ipv4_compat": define("b", integer, func(c *call) any { return isCompatible(c.text(0)) }).predicate(),
	"is_ipv4_mapped": define("b", integer, func(c *call) any {
		address, _ := netip.AddrFromSlice(eval.Bytes(c.text(0)))
		return address.Is4In6()
	}).predicate(),
	"is_uuid": define("s", integer, func(c *call) any { return parseUUID(c.text(0)) != "" }).predicate(),
	"uuid_to_bin": define("s|i?", bytesOf(upTo(16)), func(c *call) any {
		switch id := parseUUID(c.text(0)); {
		case id == "":
			return c.fail(c.wrongStringError(0))
		case c.intOr(1, 0) != 0:
			return id[6:8] + id[4:6] + id[:4] + id[8:]
		default:
			return id
		}
	}),
	"bin_to_uuid": define("b|i?", plain(upTo(36)), func(c *call) any {
		id := c.text(0)
		if len(id) != 16 {
			return c.fail(c.wrongStringError(0))
		}
		if c.intOr(1, 0) != 0 {
			id = id[4:8] + id[2:4] + id[:2] + id[8:]
		}
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	}),
}

// dottedBytes reads one to four numbers with dots between them.
func dottedBytes(text string) (parts []byte, ok bool) {
	for part := range strings.SplitSeq(text, ".") {
		n, err := strconv.ParseUint(part, 10, 8)
		if parts = append(parts, byte(n)); err != nil || len(parts) > 4 {
			return nil, false
		}
	}
	return parts, true
}

// parseAddress allows leading zeros, and no zone.
func parseAddress(text string) (address netip.Addr) {
	if parts, _ := dottedBytes(text); len(parts) == 4 {
		return netip.AddrFrom4([4]byte(parts))
	}
	if !strings.Contains(text, "%") {
		address, _ = netip.ParseAddr(text)
	}
	return address
}

func isCompatible(address string) bool {
	return len(address) == 16 && strings.Trim(address[:12], "\x00") == "" && eval.BigEndian(eval.Bytes(address)) > 1
}

// parseUUID returns sixteen bytes, or none.
func parseUUID(text string) string {
	if len(text) == 38 && text[0] == '{' && text[37] == '}' {
		text = text[1:37]
	}
	if len(text) == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' {
		text = strings.Replace(text, "-", "", 4)
	}
	if id, err := hex.DecodeString(text); err == nil && len(id) == 16 {
		return string(id)
	}
	return ""
}
