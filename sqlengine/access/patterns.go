package access

import (
	"net"
	"net/netip"
	"strings"
)

// like matches text against a pattern with % and _, which a backslash escapes.
func like(pattern, text string) bool {
	p, t := []rune(pattern), []rune(text)
	i, j := 0, 0
	resumePattern, resumeText := -1, 0
	for j < len(t) {
		escaped := i+1 < len(p) && p[i] == '\\'
		switch {
		case escaped && p[i+1] == t[j]:
			i, j = i+2, j+1
		case i < len(p) && p[i] == '%':
			i++
			resumePattern, resumeText = i, j
		case i < len(p) && !escaped && (p[i] == '_' || p[i] == t[j]):
			i, j = i+1, j+1
		case resumePattern < 0:
			return false
		default:
			resumeText++
			i, j = resumePattern, resumeText
		}
	}
	return strings.Trim(string(p[i:]), "%") == ""
}

// firstWildcard returns the offset of a pattern's first wildcard, or -1.
func firstWildcard(pattern string) int {
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '%', '_':
			return i
		}
	}
	return -1
}

var unescape = strings.NewReplacer(`\_`, "_", `\%`, "%", `\\`, `\`)

// covers reports whether pattern is sure to match all that target matches.
func covers(pattern, target string) bool {
	if firstWildcard(target) < 0 {
		return like(pattern, unescape.Replace(target))
	}
	at := firstWildcard(pattern)
	return pattern == target || at >= 0 && pattern[at:] == "%" && strings.HasPrefix(target, pattern[:at])
}

// specificity orders patterns: the later the first wildcard, the higher, and
// highest with none.
func specificity(pattern string) int {
	const exact = 1 << 16
	switch at := firstWildcard(pattern); {
	case at >= 0:
		return at<<8 + len(pattern)
	case pattern == "":
		return 0
	case strings.Contains(pattern, "/"):
		return exact - 1
	}
	return exact
}

const localhost = "localhost"

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return host == localhost || err == nil && address.IsLoopback()
}

// hostMatches compares an account's host with a client's address. Names other
// than localhost are never resolved, so they match nobody.
func hostMatches(pattern, host string) bool {
	if pattern == "" || like(pattern, host) || isLoopback(host) && like(pattern, localhost) {
		return true
	}
	if _, network, err := net.ParseCIDR(pattern); err == nil {
		return network.Contains(net.ParseIP(host))
	}
	base, mask, _ := strings.Cut(pattern, "/")
	network := net.IPNet{IP: net.ParseIP(base).To4(), Mask: net.IPMask(net.ParseIP(mask).To4())}
	return network.IP != nil && network.Mask != nil && network.Contains(net.ParseIP(host))
}
