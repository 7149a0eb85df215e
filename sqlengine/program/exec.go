package program

import (
	"github.com/percodb/percodb/sqlengine/sqlerr"
)

func (j *jump) exec(*activation) error { return j }

func (g guarded) exec(a *activation) error {
	if g.readsDiagnostics {
		return a.settleError(g.scope, g.run(a))
	}
	a.clearDiagnostics()
	return a.settle(g.scope, g.run(a))
}

func (list sequence) exec(a *activation) error {
	for _, next := range list {
		if err := next.exec(a); err != nil {
			return err
		}
	}
	return nil
}

func (b *block) exec(a *activation) error {
	err := b.statements.exec(a)
	for _, c := range b.cursors {
		a.close(c)
	}
	if err == error(b.leave) {
		return nil
	}
	return err
}

// A CONTINUE handler for a condition in the test of IF, CASE or a loop goes on
// after the whole statement.
func (c *choice) exec(a *activation) error {
	a.clearDiagnostics()
	chosen, err := c.choose(a)
	if err != nil {
		return a.settle(c.scope, err)
	}
	return chosen.exec(a)
}

func (c *choice) choose(a *activation) (statement, error) {
	if c.selector != nil {
		number, err := c.selector.integer(a)
		if err != nil || number == nil {
			return c.otherwise, err
		}
		return &c.branches[*number].then, nil
	}
	for i := range c.branches {
		if holds, err := c.branches[i].when.holds(a); err != nil || holds {
			return &c.branches[i].then, err
		}
	}
	return c.otherwise, nil
}

func (l *loop) exec(a *activation) error {
	for {
		if err := a.ctx.Err(); err != nil {
			return err
		}
		if l.while != nil {
			a.clearDiagnostics()
			if holds, err := l.while.holds(a); err != nil || !holds {
				return a.settleError(l.scope, err)
			}
		}
		switch err := l.statements.exec(a); {
		case err == error(l.leave):
			return nil
		case err == error(l.iterate):
		case err != nil:
			return err
		case l.until != nil:
			a.clearDiagnostics()
			if holds, err := l.until.holds(a); err != nil || holds {
				return a.settleError(l.scope, err)
			}
		}
	}
}

// settleError is settle for a statement whose warnings go to no handler.
func (a *activation) settleError(s *scope, err error) error {
	if err == nil {
		return nil
	}
	return a.settle(s, err)
}

func (p plain) run(a *activation) error {
	_, err := a.session.Run(a.ctx, p.statement, a.out)
	return err
}

func (s assignment) run(a *activation) (err error) {
	var v typed
	if s.value != nil {
		v, err = s.value.forStoring(a)
	}
	for _, to := range s.targets {
		if err == nil {
			err = to.Assign(a.ctx, v.typ, v.value)
		}
		// As in MySQL, a variable that fails to get a value is left NULL.
		if failed, ok := to.(*variable); ok && err != nil && failed.bank == locals {
			a.values[locals][failed.slot] = nil
		}
	}
	return err
}

func (r returning) run(a *activation) error {
	if err := r.assignment.run(a); err != nil {
		return err
	}
	return returned
}

type caseNotFound struct{}

func (caseNotFound) run(*activation) error { return sqlerr.CaseNotFound.New() }
