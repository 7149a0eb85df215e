package monitor

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/sirupsen/logrus"

	"github.com/percodb/percodb/sqlengine/session"
	"github.com/percodb/percodb/sqlengine/sqlerr"
	"github.com/percodb/percodb/sqlengine/syntax"
)

// maxLoggedText bounds a statement in the log.
const maxLoggedText = 2000

// verbs label statements by their first word. The last stands for any other.
var verbs = [...]string{"select", "insert", "update", "delete", "replace", "commit", "call", "other"}

// Statements counts and times the statements of clients.
type Statements struct {
	durations *prometheus.HistogramVec
	byVerb    [len(verbs)]prometheus.Observer
	failures  *prometheus.CounterVec
}

// NewStatements returns counters at zero.
func NewStatements() *Statements {
	s := &Statements{
		durations: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "percodb_statement_seconds", Help: "How long statements took, by their first word.",
			Buckets: prometheus.ExponentialBuckets(25e-6, 4, 11),
		}, []string{"verb"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "percodb_statement_errors_total", Help: "Statements that failed, by MySQL's error number.",
		}, []string{"code"}),
	}
	for i, verb := range verbs {
		s.byVerb[i] = s.durations.WithLabelValues(verb)
	}
	return s
}

// Count records a statement that has ended.
func (s *Statements) Count(text string, took time.Duration, err error) {
	lexer := syntax.NewLexer(text, syntax.Mode{})
	i := slices.IndexFunc(verbs[:], lexer.Next().Is)
	if i < 0 {
		i = len(verbs) - 1
	}
	s.byVerb[i].Observe(took.Seconds())
	if err != nil {
		s.failures.WithLabelValues(strconv.Itoa(int(sqlerr.From(err).Number))).Inc()
	}
}

// LogIfSlow logs a statement that took the session's long_query_time or more.
func LogIfSlow(s *session.Session, text string, took time.Duration, err error) {
	if took < s.Settings.LongQueryTime {
		return
	}
	fields := logrus.Fields{
		"seconds": took.Round(time.Microsecond).Seconds(), "connection": s.Client.ID, "user": s.Client.User,
		"database": s.Database, "statement": shape(text, s.Settings.SQLMode.Syntax()),
	}
	if err != nil {
		fields["error"] = sqlerr.From(err).Number // Its message may quote a value.
	}
	s.Services.Log.WithFields(fields).Warn("slow statement")
}

// shape returns a statement without its comments, and with ? for each literal.
func shape(text string, mode syntax.Mode) string {
	var out strings.Builder
	lexer, end := syntax.NewLexer(text, mode), 0
	for token := lexer.Next(); token.Kind != syntax.EOF; end, token = token.End(), lexer.Next() {
		if token.Pos > end && end > 0 {
			out.WriteByte(' ')
		}
		switch token.Kind {
		case syntax.Word, syntax.QuotedName, syntax.Symbol, syntax.UserVar, syntax.SystemVar:
			out.WriteString(token.Text)
		default:
			out.WriteByte('?')
		}
		// What follows may be a password that a mistake has left unquoted.
		if token.Is("IDENTIFIED") || strings.EqualFold(out.String(), "SET PASSWORD") || token.Kind == syntax.Invalid {
			return out.String() + " ..."
		}
		if out.Len() > maxLoggedText {
			return strings.ToValidUTF8(out.String()[:maxLoggedText], "") + " ..."
		}
	}
	return out.String()
}
