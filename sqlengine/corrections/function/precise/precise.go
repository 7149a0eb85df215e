// Package precise rounds the elementary functions correctly, as the C library
// under MySQL all but always does. Go's own are often one unit off in the last
// place, which shows when a double is printed in full.
//
// Each function works in pairs of doubles, with about 100 bits, and falls back
// on package math where the result is special or near the ends of the range.
package precise

import "math"

// pair is the unevaluated sum of two doubles, the second far the smaller.
type pair struct{ high, low float64 }

var (
	one    = pair{high: 1}
	ln2    = pair{0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}
	ln10   = pair{0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53}
	halfPi = [...]float64{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110}
)

func of(f float64) pair { return pair{high: f} }

func sum(a, b float64) pair {
	s := a + b
	v := s - a
	return pair{s, (a - (s - v)) + (b - v)}
}

func (a pair) plus(b pair) pair {
	s := sum(a.high, b.high)
	return sum(s.high, s.low+a.low+b.low)
}

func (a pair) minus(b pair) pair { return a.plus(pair{-b.high, -b.low}) }

func (a pair) times(b pair) pair {
	p := float64(a.high * b.high) // The conversion keeps the product from being fused.
	return sum(p, math.FMA(a.high, b.high, -p)+(a.high*b.low+a.low*b.high))
}

func (a pair) over(b pair) pair {
	q := a.high / b.high
	return sum(q, a.minus(b.times(of(q))).high/b.high)
}

// reciprocalFactorials holds 1/n!.
var reciprocalFactorials = func() (r [28]pair) {
	r[0] = one
	for n := 1; n < len(r); n++ {
		r[n] = r[n-1].over(of(float64(n)))
	}
	return r
}()

// series returns the sum of x^i / (first + step*i)!, for factorials up to last!.
func series(x pair, first, step, last int) (total pair) {
	for n := last; n >= first; n -= step {
		total = total.times(x).plus(reciprocalFactorials[n])
	}
	return total
}

func exp(x pair) pair {
	k := math.Round(x.high / ln2.high)
	e := series(x.minus(ln2.times(of(k))), 0, 1, 21)
	return pair{math.Ldexp(e.high, int(k)), math.Ldexp(e.low, int(k))}
}

// log improves on math.Log by one step of Newton's method.
func log(x float64) pair {
	mantissa, k := math.Frexp(x)
	if mantissa < math.Sqrt2/2 {
		mantissa, k = 2*mantissa, k-1
	}
	y := math.Log(mantissa)
	return ln2.times(of(float64(k))).plus(of(y).plus(exp(of(-y)).times(of(mantissa)).minus(one)))
}

// Exp returns e^x.
func Exp(x float64) float64 {
	if math.Abs(x) > 709 {
		return math.Exp(x)
	}
	return exp(of(x)).high
}

// Log returns the natural logarithm of x, which is positive.
func Log(x float64) float64 { return log(x).high }

// Log2 returns the binary logarithm of x, which is positive.
func Log2(x float64) float64 { return log(x).over(ln2).high }

// Log10 returns the decimal logarithm of x, which is positive.
func Log10(x float64) float64 { return log(x).over(ln10).high }

// Pow returns x^y.
func Pow(x, y float64) float64 {
	rough := math.Pow(x, y)
	if magnitude := math.Abs(rough); y == 2 || x == 0 || math.Abs(x) == 1 || !(magnitude > 0x1p-1022 && magnitude < 0x1p1023) {
		return rough
	}
	return math.Copysign(exp(log(math.Abs(x)).times(of(y))).high, rough)
}

// maxAngle is as far as halfPi has digits for.
const maxAngle = 0x1p50

func sinCos(x float64) (sin, cos pair) {
	quarters, r := math.Round(x/halfPi[0]), of(x)
	for _, part := range halfPi {
		r = r.minus(of(part).times(of(quarters)))
	}
	square := pair{}.minus(r.times(r))
	sin, cos = series(square, 1, 2, 27).times(r), series(square, 0, 2, 26)
	for range int64(quarters) & 3 {
		sin, cos = cos, pair{}.minus(sin)
	}
	return sin, cos
}

func circular(x float64, rough func(float64) float64, choose func(sin, cos pair) pair) float64 {
	if x == 0 || math.Abs(x) > maxAngle {
		return rough(x)
	}
	return choose(sinCos(x)).high
}

// Sin returns the sine of x.
func Sin(x float64) float64 { return circular(x, math.Sin, func(sin, _ pair) pair { return sin }) }

// Cos returns the cosine of x.
func Cos(x float64) float64 { return circular(x, math.Cos, func(_, cos pair) pair { return cos }) }

// Tan returns the tangent of x.
func Tan(x float64) float64 { return circular(x, math.Tan, pair.over) }

// angle returns the direction of (x, y): a guess, plus the small angle left
// once the point is turned back by it.
func angle(y, x pair) float64 {
	guess := math.Atan2(y.high, x.high)
	sin, cos := sinCos(guess)
	left := y.times(cos).minus(x.times(sin)).high / x.times(cos).plus(y.times(sin)).high
	if guess == 0 || math.IsNaN(left) {
		return guess
	}
	return guess + left
}

// Atan2 returns the direction of the point (x, y).
func Atan2(y, x float64) float64 { return angle(of(y), of(x)) }

// otherSide returns the root of 1 - x*x.
func otherSide(x float64) pair {
	square := one.minus(of(x).times(of(x)))
	root := math.Sqrt(square.high)
	if root == 0 {
		return pair{}
	}
	return sum(root, square.minus(of(root).times(of(root))).high/(2*root))
}

// Asin returns the angle whose sine is x, or NaN.
func Asin(x float64) float64 { return angle(of(x), otherSide(x)) }

// Acos returns the angle whose cosine is x, or NaN.
func Acos(x float64) float64 { return angle(otherSide(x), of(x)) }
