package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"

	"github.com/percodb/percodb"
)

const (
	defaultDataDir = "percodb-data"
	maxBallast     = 64 << 20
)

type serveFlags struct {
	options          percodb.Options
	cacheSize        string
	rootPasswordFile string
	tlsCert, tlsKey  string
	requireTLS       bool
	variables        map[string]string
	logLevel         string
	logFormat        string
	cpuProfile       string
}

func newServeCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return f.serve(command.Context()) },
	}
	flags := command.Flags()
	flags.SortFlags = false
	addStoreFlags(command, &f.options, "the data directory, created if need be")
	flags.StringVar(&f.options.Listen, "listen", "127.0.0.1:3306", "the TCP address for clients; empty for none")
	flags.StringVar(&f.options.Socket, "socket", "", "a Unix socket for clients")
	flags.StringVar(&f.cacheSize, "cache-size", "1GiB", "the memory for caching data")
	flags.StringVar(&f.options.RootPassword, "root-password", "", "root's password in a new store; prefer the variable or the file, which ps does not show")
	flags.StringVar(&f.rootPasswordFile, "root-password-file", "", "a file that holds that password")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "a PEM certificate chain, in place of a self-signed one")
	flags.StringVar(&f.tlsKey, "tls-key", "", "its PEM private key")
	flags.BoolVar(&f.requireTLS, "require-tls", false, "refuse TCP clients that do not use TLS")
	flags.StringToStringVar(&f.variables, "set", nil, "a global system variable, as in --set max_connections=500")
	flags.StringVar(&f.options.MetricsListen, "metrics-listen", "", "a TCP address for Prometheus metrics and a health check, with no login")
	flags.StringVar(&f.logLevel, "log-level", "info", "debug, info, warn or error")
	flags.StringVar(&f.logFormat, "log-format", "text", "text or json")
	flags.StringVar(&f.cpuProfile, "cpu-profile", "", "write a CPU profile of the whole run to this file")
	command.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	command.MarkFlagsMutuallyExclusive("root-password", "root-password-file")
	return command
}

func (f *serveFlags) serve(ctx context.Context) (err error) {
	opts, err := f.resolve()
	if err != nil {
		return err
	}
	if f.cpuProfile != "" {
		stop, startErr := startProfile(f.cpuProfile)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	if os.Getenv("GOMAXPROCS") == "" {
		// The log's writer keeps one of Go's processors for much of each sync, and a compaction keeps one for long.
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 1)
	}
	// Untouched, the ballast takes no memory, but it keeps a small heap from being collected many times a second.
	ballast := make([]byte, min(opts.CacheSize/16, maxBallast))
	defer runtime.KeepAlive(ballast)
	ctx, opts.OnShutdown = context.WithCancel(ctx)
	defer opts.OnShutdown()
	instance, err := percodb.OpenContext(ctx, opts)
	if err != nil {
		return err
	}
	opts.Log.WithFields(logrus.Fields{"data": cmp.Or(opts.Store, opts.Dir), "version": buildName()}).
		Info("ready; connect with: " + connectCommand(instance.Addr(), opts))
	if err := runUntilStopped(ctx, instance, opts); err != nil {
		return err
	}
	opts.Log.Info("stopped")
	return nil
}

// resolve checks the flags, and reads the files that they name.
func (f *serveFlags) resolve() (opts percodb.Options, err error) {
	opts = f.options
	if opts.Listen == "" && opts.Socket == "" {
		return opts, errors.New("no client could connect: give --listen or --socket")
	}
	if opts.Log, err = f.logger(); err != nil {
		return opts, err
	}
	size, err := humanize.ParseBytes(f.cacheSize)
	if err != nil || size < 1<<20 || size > math.MaxInt64 {
		return opts, fmt.Errorf("--cache-size %q: want a size of at least 1MiB, such as 512MiB", f.cacheSize)
	}
	opts.CacheSize = int64(size)
	if f.rootPasswordFile != "" {
		text, err := os.ReadFile(f.rootPasswordFile)
		if err != nil {
			return opts, fmt.Errorf("--root-password-file: %w", err)
		}
		if opts.RootPassword = strings.TrimRight(string(text), "\r\n"); opts.RootPassword == "" {
			return opts, fmt.Errorf("--root-password-file: %s is empty", f.rootPasswordFile)
		}
	}
	opts.Variables = map[string]any{}
	for name, value := range f.variables {
		opts.Variables[name] = value
	}
	if f.requireTLS {
		opts.Variables["require_secure_transport"] = "ON"
	}
	opts.TLS, err = f.tlsConfig()
	return opts, err
}

func (f *serveFlags) tlsConfig() (*tls.Config, error) {
	if f.tlsCert == "" {
		if f.requireTLS {
			return nil, errors.New("--require-tls needs --tls-cert and --tls-key")
		}
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

func (f *serveFlags) logger() (*logrus.Logger, error) {
	log := logrus.New()
	level, err := logrus.ParseLevel(f.logLevel)
	if err != nil {
		return nil, fmt.Errorf("--log-level: %w", err)
	}
	log.SetLevel(level)
	switch f.logFormat {
	case "text":
		log.SetFormatter(&logrus.TextFormatter{FullTimestamp: true})
	case "json":
		log.SetFormatter(&logrus.JSONFormatter{})
	default:
		return nil, fmt.Errorf("--log-format %q: want text or json", f.logFormat)
	}
	return log, nil
}

func connectCommand(addr net.Addr, opts percodb.Options) string {
	login := " -u root"
	if opts.RootPassword != "" {
		login += " -p"
	}
	tcp, ok := addr.(*net.TCPAddr)
	if !ok {
		return "mysql -S " + opts.Socket + login
	}
	host := tcp.IP.String()
	if tcp.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return fmt.Sprintf("mysql -h %s -P %d%s", host, tcp.Port, login)
}

func startProfile(path string) (stop func() error, err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() error {
		pprof.StopCPUProfile()
		return file.Close()
	}, pprof.StartCPUProfile(file)
}
