package exec

import "time"

// Meter is what one operator has done, over all the times that it was started.
type Meter struct {
	Loops, Rows uint64
	// Time includes that of the operator's inputs, but not that of its consumer.
	Time time.Duration
}

// Meters has the meter of each operator that was attached.
type Meters map[Node]*Meter

// Attach links an operator, through a meter if the run has them.
func (r *Run) Attach(n Node, emit Step) Step {
	if r.Meters == nil {
		return n.Link(r, emit)
	}
	if r.Meters[n] == nil {
		r.Meters[n] = &Meter{}
	}
	m := r.Meters[n]
	start := n.Link(r, func() error {
		began := time.Now()
		err := emit()
		m.Rows, m.Time = m.Rows+1, m.Time-time.Since(began)
		return err
	})
	return func() error {
		began := time.Now()
		err := start()
		m.Loops, m.Time = m.Loops+1, m.Time+time.Since(began)
		return err
	}
}
