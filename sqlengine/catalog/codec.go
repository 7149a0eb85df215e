package catalog

import (
	"fmt"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// stored is the value of a definition's key. One of its pointers is set.
type stored struct {
	Database *Database `cbor:",omitempty"`
	Table    *Table    `cbor:",omitempty"`
	View     *View     `cbor:",omitempty"`
	Routine  *Routine  `cbor:",omitempty"`
	Event    *Event    `cbor:",omitempty"`
	Record   *Record   `cbor:",omitempty"`
	// Types declare a routine's parameters and then, for a function, its result.
	Types []TypeSpec `cbor:",omitempty"`
}

// Strings are kept as bytes, because a body or a default need not be UTF-8.
var (
	encoder = must(cbor.EncOptions{Time: cbor.TimeRFC3339NanoUTC, String: cbor.StringToByteString, FieldName: cbor.FieldNameToTextString}.EncMode())
	decoder = must(cbor.DecOptions{ByteStringToString: cbor.ByteStringToStringAllowed, ByteStringToTime: cbor.ByteStringToTimeAllowed, MaxArrayElements: math.MaxInt32}.DecMode())
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func encode(s stored) ([]byte, error) {
	if r := s.Routine; r != nil {
		for _, parameter := range r.Parameters {
			s.Types = append(s.Types, SpecOf(parameter.Type))
		}
		if r.Returns != nil {
			s.Types = append(s.Types, SpecOf(r.Returns))
		}
	}
	return encoder.Marshal(s)
}

func decode(value []byte) (definition any, err error) {
	var s stored
	if err := decoder.Unmarshal(value, &s); err != nil {
		return nil, err
	}
	switch {
	case s.Database != nil:
		return s.Database, nil
	case s.Table != nil:
		return s.Table, buildColumnTypes(s.Table)
	case s.View != nil:
		return s.View, nil
	case s.Routine != nil:
		return s.Routine, buildRoutineTypes(s.Routine, s.Types)
	case s.Event != nil:
		return s.Event, nil
	case s.Record != nil:
		return s.Record, nil
	}
	return nil, fmt.Errorf("a definition of unknown kind")
}

func buildColumnTypes(t *Table) (err error) {
	for _, column := range t.Columns {
		if column.Type, err = column.Declared.Type(); err != nil {
			return err
		}
	}
	return nil
}

func buildRoutineTypes(r *Routine, specs []TypeSpec) error {
	for i, spec := range specs {
		typ, err := spec.Type()
		if err != nil {
			return err
		}
		if i < len(r.Parameters) {
			r.Parameters[i].Type = typ
		} else {
			r.Returns = typ
		}
	}
	return nil
}
