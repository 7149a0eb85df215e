package etcd

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"

	"github.com/percodb/percodb/kv/pebble"
)

// Defaults for Options.
const (
	DefaultName     = "percodb"
	DefaultLeaseTTL = 5 * time.Second
)

// Options configures a node. Only Endpoints is required.
type Options struct {
	Endpoints          []string // HOST:PORT of etcd's members.
	Name               string   // The database's keys are under /Name/.
	TLS                *tls.Config
	Username, Password string
	LeaseTTL           time.Duration // How long the node may be silent before it is expelled. Whole seconds.
	MustExist          bool          // Refuse to found a database.

	CacheSize int64         // For the local copy.
	Log       pebble.Logger // Nil sends errors to log/slog.
}

// ParseURL reads the options from
//
//	etcd://HOST:PORT[,HOST:PORT...][/NAME][?user=U&password-file=F&lease=5s]
//
// With the scheme etcds the connection uses TLS, and ca, cert and key may name PEM files.
func ParseURL(address string) (Options, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	rest, query, _ := strings.Cut(rest, "?")
	hosts, name, _ := strings.Cut(rest, "/")
	if strings.Contains(rest, "@") {
		return Options{}, errors.New("a store's address must not hold credentials; add ?user=NAME&password-file=PATH")
	}
	if scheme != "etcd" && scheme != "etcds" {
		return Options{}, errors.New("a store's address must start with etcd:// or etcds://")
	}
	opts := Options{Endpoints: strings.Split(hosts, ","), Name: strings.TrimSuffix(name, "/")}
	for _, endpoint := range opts.Endpoints {
		if host, port, err := net.SplitHostPort(endpoint); err != nil || host == "" || port == "" {
			return Options{}, fmt.Errorf("etcd member %q is not HOST:PORT", endpoint)
		}
	}
	parameters, err := url.ParseQuery(query)
	if err != nil {
		return Options{}, fmt.Errorf("the store's parameters: %w", err)
	}
	var files transport.TLSInfo
	for parameter := range parameters {
		if err := opts.set(parameter, parameters.Get(parameter), &files); err != nil {
			return Options{}, fmt.Errorf("the store's parameter %q: %w", parameter, err)
		}
	}
	if (opts.Username == "") != (opts.Password == "") {
		return Options{}, errors.New("the store's user and password-file go together, and neither may be empty")
	}
	if scheme == "etcds" {
		opts.TLS, err = files.ClientConfig()
	} else if files.TrustedCAFile+files.CertFile+files.KeyFile != "" {
		err = errors.New("ca, cert and key need the scheme etcds://")
	}
	return opts, err
}

func (o *Options) set(parameter, value string, files *transport.TLSInfo) (err error) {
	switch parameter {
	case "ca":
		files.TrustedCAFile = value
	case "cert":
		files.CertFile = value
	case "key":
		files.KeyFile = value
	case "user":
		o.Username = value
	case "password-file":
		var password []byte
		password, err = os.ReadFile(value)
		o.Password = strings.TrimRight(string(password), "\r\n")
	case "lease":
		if o.LeaseTTL, err = time.ParseDuration(value); err == nil && o.LeaseTTL < 2*time.Second {
			err = errors.New("less than 2s")
		}
	default:
		err = errors.New("not one of ca, cert, key, user, password-file and lease")
	}
	return err
}
