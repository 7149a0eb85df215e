package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"strings"
)

//go:embed tpcc_schema.sql
var tpccSchema string

const (
	surnames      = 1000
	linesPerOrder = 10 // In the orders that are there at the start.
	firstPayment  = 10
	openingDay    = "'2024-01-01 09:00:00'"
)

func surname(n int) string { return fmt.Sprintf("Family%03d", n) }

// skewed is TPC-C's non-uniform choice of a number below n.
func skewed(r *rand.Rand, mask, n int) int { return (r.IntN(mask+1) | r.IntN(n)) % n }

func (s *tpccSuite) prepare(t *target) error {
	if err := execAll(t.db, strings.Split(tpccSchema, ";")...); err != nil {
		return err
	}
	r := seeded()
	allDistricts := s.warehouses * districts
	allCustomers := allDistricts * s.customers
	undelivered := s.customers * 3 / 10
	// place finds the district of row i, and its number there, when each district has n rows.
	place := func(i, n int) (district string, number int) {
		d := (i - 1) / n
		return fmt.Sprintf("%d,%d", d/districts+1, d%districts+1), (i-1)%n + 1
	}
	ifDelivered := func(order int, value string) string {
		if order > s.customers-undelivered {
			return "NULL"
		}
		return value
	}
	tables := []struct {
		name string
		rows int
		row  func(i int) string
	}{
		{"warehouse", s.warehouses, func(i int) string {
			return fmt.Sprintf("%d,'%s','%s',0.1,%d", i, letters(r, 8), letters(r, 60), districts*s.customers*firstPayment)
		}},
		{"district", allDistricts, func(i int) string {
			district, _ := place(i, 1)
			return fmt.Sprintf("%s,'%s','%s',0.1,%d,%d", district, letters(r, 8), letters(r, 60), s.customers*firstPayment, s.customers+1)
		}},
		{"customer", allCustomers, func(i int) string {
			district, c := place(i, s.customers)
			return fmt.Sprintf("%s,%d,'%s','%s','%s','%s',0.05,%d,%d,1,0,'%s'", district, c, letters(r, 12), surname((c-1)%surnames),
				letters(r, 60), [2]string{badCredit, "GC"}[min(r.IntN(10), 1)], -firstPayment, firstPayment, letters(r, 400))
		}},
		{"history", allCustomers, func(i int) string {
			district, c := place(i, s.customers)
			return fmt.Sprintf("%s,%d,%s,%s,%d,'%s'", district, c, district, openingDay, firstPayment, letters(r, 18))
		}},
		{"item", s.items, func(i int) string {
			return fmt.Sprintf("%d,'%s',%d.%02d,'%s'", i, letters(r, 19), 1+r.IntN(99), r.IntN(100), letters(r, 38))
		}},
		{"stock", s.warehouses * s.items, func(i int) string {
			return fmt.Sprintf("%d,%d,%d,'%s',0,0,0,'%s'", (i-1)/s.items+1, (i-1)%s.items+1, 10+r.IntN(91), letters(r, 240), letters(r, 38))
		}},
		{"orders", allCustomers, func(i int) string {
			district, o := place(i, s.customers)
			return fmt.Sprintf("%s,%d,%d,%s,%s,%d", district, o, o, openingDay, ifDelivered(o, "1"), linesPerOrder)
		}},
		{"new_order", allDistricts * undelivered, func(i int) string {
			district, n := place(i, undelivered)
			return fmt.Sprintf("%s,%d", district, s.customers-undelivered+n)
		}},
		{"order_line", allCustomers * linesPerOrder, func(i int) string {
			district, n := place(i, s.customers*linesPerOrder)
			o := (n-1)/linesPerOrder + 1
			return fmt.Sprintf("%s,%d,%d,%d,%d,%s,5,0,''", district, o, (n-1)%linesPerOrder+1,
				1+r.IntN(s.warehouses), 1+r.IntN(s.items), ifDelivered(o, openingDay))
		}},
	}
	for _, table := range tables {
		if err := fill(t.db, table.name, table.rows, table.row); err != nil {
			return err
		}
		if err := execAll(t.db, "ANALYZE TABLE "+table.name); err != nil {
			return err
		}
	}
	return nil
}
