package function

import (
	"encoding/json"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/percodb/percodb/sqlengine/corrections/eval"
	"github.com/percodb/percodb/sqlengine/corrections/function/precise"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/value"
	"github.com/percodb/percodb/sqlengine/value/jsondoc"
	"github.com/percodb/percodb/sqlengine/value/scalar"
)

var geometry = always(types.GeometryType{})

var spatial = family{
	"st_distance_sphere": define("gg|f", double, sphericalDistance),
	"mbrcontains":        ofBoxes(box.contains),
	"mbrwithin":          ofBoxes(func(a, b box) bool { return b.contains(a) }),
	"mbrcovers":          ofBoxes(box.covers),
	"mbrcoveredby":       ofBoxes(func(a, b box) bool { return b.covers(a) }),
	"mbrequals":          ofBoxes(func(a, b box) bool { return a == b }),
	"mbrintersects":      ofBoxes(box.intersects),
	"mbrdisjoint":        ofBoxes(func(a, b box) bool { return !a.intersects(b) }),
	"point":              shape("ff", geometry),
	"linestring, polygon, multipoint, multilinestring, multipolygon": shape("g*g", geometry),
	"geometrycollection, geomcollection":                             shape("*g", geometry),
	`st_geomfromtext, st_geometryfromtext, st_pointfromtext, st_linefromtext, st_linestringfromtext, st_polyfromtext,
	st_polygonfromtext, st_mpointfromtext, st_multipointfromtext, st_mlinefromtext, st_multilinestringfromtext, st_mpolyfromtext,
	st_multipolygonfromtext, st_geomcollfromtext, st_geomcollfromtxt, st_geometrycollectionfromtext`: shape("W|is", geometry),
	`st_geomfromwkb, st_geometryfromwkb, st_pointfromwkb, st_linefromwkb, st_linestringfromwkb, st_polyfromwkb,
	st_polygonfromwkb, st_mpointfromwkb, st_multipointfromwkb, st_mlinefromwkb, st_multilinestringfromwkb, st_mpolyfromwkb,
	st_multipolygonfromwkb, st_geomcollfromwkb, st_geometrycollectionfromwkb`: shape("w|is", geometry),
	"st_geomfromgeojson":                    shape("j|ii", geometry),
	"st_astext, st_aswkt":                   shape("g", plain(unbounded)),
	"st_asbinary, st_aswkb":                 shape("g", bytesOf(unbounded)),
	"st_asgeojson":                          shape("g|ii", document),
	"st_geometrytype":                       shape("g", plain(upTo(20))),
	"st_srid":                               shape("g|i", getOrSet(unsigned)),
	"st_x, st_y, st_latitude, st_longitude": shape("g|f", getOrSet(double)),
	"st_area, st_length":                    shape("G", double),
	"st_distance":                           shape("GG", double),
	"st_contains, st_within, st_intersects, st_disjoint":                                    shape("GG", integer).predicate(),
	"st_isclosed, st_isempty":                                                               shape("g", integer).predicate(),
	"st_dimension, st_numgeometries, st_numinteriorring, st_numinteriorrings, st_numpoints": shape("g", integer),
	"st_geometryn, st_interiorringn, st_pointn":                                             shape("gi", geometry),
	"st_centroid, st_envelope":                                                              shape("G", geometry),
	"st_exteriorring, st_startpoint, st_endpoint, st_swapxy":                                shape("g", geometry),
}

// getOrSet is the result of a function that reads a property, or given a value
// for it returns a new geometry.
func getOrSet(property result) result {
	return func(c *call) sql.Type {
		if c.has(1) {
			return geometry(c)
		}
		return property(c)
	}
}

func geometries(ctx *sql.Context, e sql.Expression, function string) eval.Reader[any] {
	if eval.ClassOf(ctx, e) == value.Geometry {
		return eval.Values(e)
	}
	return eval.Map(eval.Strings(ctx, e), func(_ *sql.Context, data string) (any, bool, error) {
		if g, ok := value.ParseGeometry(eval.Bytes(data)); ok {
			return g, true, nil
		}
		return nil, false, sqlerr.InvalidGeometry.New(function)
	})
}

func wellKnownBinaries(ctx *sql.Context, e sql.Expression, function string) eval.Reader[string] {
	return eval.Map(eval.Strings(ctx, e), func(_ *sql.Context, data string) (string, bool, error) {
		if value.IsWellKnownBinary(eval.Bytes(data)) {
			return data, true, nil
		}
		return "", false, sqlerr.InvalidGeometry.New(function)
	})
}

// shape borrows a spatial function. The library covers only some kinds of
// geometry, so what it cannot do is refused.
func shape(letters string, typeOf result) definition {
	return borrowMended(letters, typeOf, func(c *call, v any, err error) any {
		switch {
		case sql.ErrInvalidGISData.Is(err):
			return c.fail(sqlerr.InvalidGeometry.New(c.name))
		case err != nil:
			return c.fail(sqlerr.Unsupported(strings.ToUpper(c.name) + "() of these arguments"))
		}
		switch v := v.(type) {
		case string:
			return scalar.ShortExponent.Replace(v)
		case sql.JSONWrapper:
			text, err := types.MarshallJson(c.ctx, v)
			if err != nil {
				return c.fail(err)
			}
			var node any // Every number becomes a double, as in MySQL's GeoJSON.
			if err := json.Unmarshal(text, &node); err != nil {
				return c.fail(err)
			}
			return c.checked(node)
		case types.GeometryValue:
			stored := v.Serialize()
			if !value.IsWellKnownBinary(stored[types.SRIDSize:]) {
				return c.fail(sqlerr.InvalidGeometry.New(c.name))
			}
			if !c.room(len(stored)) || !c.onGlobe(v) {
				return nil
			}
		}
		return v
	})
}

// onGlobe refuses a geographic shape with a coordinate out of range, as when longitude is given for latitude.
func (c *call) onGlobe(g types.GeometryValue) bool {
	west, south, east, north := g.BBox()
	switch {
	case g.GetSRID() != types.GeoSpatialSRID:
	case west < -180 || east > 180:
		c.fail(sqlerr.LongitudeOutOfRange.New(farther(west, east), c.name))
	case south < -90 || north > 90:
		c.fail(sqlerr.LatitudeOutOfRange.New(farther(south, north), c.name))
	}
	return c.err == nil
}

func farther(low, high float64) float64 {
	if -low > high {
		return low
	}
	return high
}

// planar refuses what the library would measure wrongly: coordinates on the
// globe, and nothing at all.
func planar(read eval.Reader[any], function string) eval.Reader[any] {
	return eval.Map(read, func(_ *sql.Context, v any) (any, bool, error) {
		collection, isCollection := v.(types.GeomColl)
		if v.(types.GeometryValue).GetSRID() != types.CartesianSRID || isCollection && len(collection.Geoms) == 0 {
			return nil, false, sqlerr.Unsupported(strings.ToUpper(function) + "() of an empty geometry, or of one with an SRID")
		}
		return v, true, nil
	})
}

// wellKnownTexts bounds the depth to which the library's parser recurses.
func wellKnownTexts(ctx *sql.Context, e sql.Expression, function string) eval.Reader[string] {
	return eval.Map(eval.Strings(ctx, e), func(_ *sql.Context, text string) (string, bool, error) {
		depth := 0
		for _, b := range []byte(text) {
			if depth += int(eval.Bit(b == '(') - eval.Bit(b == ')')); depth > jsondoc.MaxDepth {
				return "", false, sqlerr.InvalidGeometry.New(function)
			}
		}
		return text, true, nil
	})
}

// sphericalDistance is the haversine formula, for points of longitude and latitude.
func sphericalDistance(c *call) any {
	a, isPoint := c.args[0].other.(types.Point)
	b, bothPoints := c.args[1].other.(types.Point)
	radius := map[uint32]float64{types.CartesianSRID: 6370986, types.GeoSpatialSRID: 6371008.771415059}[a.SRID]
	if !isPoint || !bothPoints || a.SRID != b.SRID || radius == 0 {
		return c.fail(sqlerr.Unsupported("ST_DISTANCE_SPHERE() of these arguments"))
	}
	if c.has(2) {
		radius = c.float(2)
	}
	if radius <= 0 || max(math.Abs(a.X), math.Abs(b.X)) > 180 || max(math.Abs(a.Y), math.Abs(b.Y)) > 90 {
		return c.fail(sqlerr.WrongArguments.New(c.name))
	}
	const degree = float64(math.Pi) / 180
	haversine := func(from, to float64) float64 {
		sin := precise.Sin((to*degree - from*degree) / 2)
		return sin * sin
	}
	h := haversine(a.Y, b.Y) + precise.Cos(a.Y*degree)*precise.Cos(b.Y*degree)*haversine(a.X, b.X)
	return radius * 2 * precise.Asin(math.Sqrt(min(h, 1)))
}

// box is a bounding rectangle: the least and the most of each coordinate.
type box [2][2]float64

func ofBoxes(test func(a, b box) bool) definition {
	return define("GG", integer, func(c *call) any {
		var both [2]box
		for i := range both {
			b := &both[i]
			b[0][0], b[1][0], b[0][1], b[1][1] = c.args[i].other.(types.GeometryValue).BBox()
		}
		return test(both[0], both[1])
	}).predicate()
}

// along reports whether test holds of the two boxes' extents on both axes.
func (a box) along(b box, test func(low, high, otherLow, otherHigh float64) bool) bool {
	return test(a[0][0], a[0][1], b[0][0], b[0][1]) && test(a[1][0], a[1][1], b[1][0], b[1][1])
}

func (a box) covers(b box) bool {
	return a.along(b, func(low, high, from, to float64) bool { return low <= from && to <= high })
}

// contains is covers, unless b lies only on a's edge.
func (a box) contains(b box) bool {
	return a.covers(b) && a.along(b, func(low, high, from, to float64) bool { return low == high || from < high && to > low })
}

func (a box) intersects(b box) bool {
	return a.along(b, func(low, high, from, to float64) bool { return from <= high && to >= low })
}
