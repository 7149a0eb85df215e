// Differential runs random schemas and statements on percodb and on a real MySQL, and compares
// rows, affected counts, insert ids, error numbers, and the tables after each write.
// It prints each difference, shrunk, as a script for tests/cases, and fails if there was one.
//
//	go run -tags gms_pure_go ./tests/differential -mysql 'root@tcp(127.0.0.1:3306)/' -seed 1 -statements 200000
//
// On MySQL it creates, and drops, one database at a time, named differential_SEED.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/percodb/percodb/tests/harness"
	"github.com/percodb/percodb/tests/probe"
)

func main() {
	mysql := flag.String("mysql", "", "the DSN of the MySQL server to compare with")
	seed := flag.Uint64("seed", 1, "the first seed; each schema takes the next")
	statements := flag.Int("statements", 20000, "how many statements to compare")
	perSchema := flag.Int("per-schema", 1000, "how many statements to run on one schema")
	if flag.Parse(); *mysql == "" {
		log.Fatal("-mysql is required")
	}
	var t tally
	last, err := compareWith(*mysql, *seed, *statements, *perSchema, &t)
	fmt.Printf("# Seeds %d to %d, %s\n", *seed, last, &t)
	if err != nil {
		log.Fatal(err)
	}
	if t.verdicts[silent]+t.verdicts[loud] > 0 {
		os.Exit(1)
	}
}

func compareWith(dsn string, seed uint64, statements, perSchema int, t *tally) (last uint64, err error) {
	percodb, err := harness.Open()
	if err != nil {
		return seed, err
	}
	defer func() { err = errors.Join(err, percodb.Close()) }()
	s := scenario{seed: seed, tally: t, report: os.Stdout}
	if s.subject, err = probe.Connect(percodb.DSN("")); err != nil {
		return seed, err
	}
	defer func() { err = errors.Join(err, s.subject.Close()) }()
	if s.reference, err = probe.Connect(dsn); err != nil {
		return seed, err
	}
	defer func() { err = errors.Join(err, s.reference.Close()) }()
	for ; ; s.seed++ {
		// A failure is the server's to report, when it closes.
		if s.run(fmt.Sprint("differential_", s.seed), perSchema) != nil || t.total() >= statements {
			return s.seed, nil
		}
	}
}
