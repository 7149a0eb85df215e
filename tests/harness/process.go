package harness

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

const processTimeout = 2 * time.Minute

// Build compiles the percodb command into dir, as it is shipped, and returns its path.
func Build(dir string) (string, error) {
	binary := filepath.Join(dir, "percodb")
	build := exec.Command("go", "build", "-tags", "gms_pure_go", "-o", binary, "github.com/percodb/percodb/cmd/percodb")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("go build: %w\n%s", err, output)
	}
	return binary, nil
}

// Process is a running `percodb serve`.
type Process struct {
	Endpoint
	command *exec.Cmd
	exited  chan struct{}
	status  error // Set before exited is closed.

	mu  sync.Mutex // Guards log.
	log strings.Builder
}

var readyLine = regexp.MustCompile(`ready.* -h (\S+) -P (\d+)`)

// Launch starts `binary serve` on a free loopback port, and waits until it is ready.
func Launch(binary string, args ...string) (*Process, error) {
	command := exec.Command(binary, append([]string{"serve", "--listen", anyPort}, args...)...)
	stderr, err := command.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &Process{command: command, exited: make(chan struct{})}
	ready := make(chan string, 1)
	go p.follow(bufio.NewReader(stderr), ready)
	select {
	case p.Addr = <-ready:
		return p, nil
	case <-p.exited:
		return nil, fmt.Errorf("percodb stopped as it started: %v\n%s", p.status, p.Log())
	case <-time.After(processTimeout):
		p.Kill()
		return nil, fmt.Errorf("percodb did not start:\n%s", p.Log())
	}
}

func (p *Process) follow(stderr *bufio.Reader, ready chan<- string) {
	for announced := false; ; {
		line, err := stderr.ReadString('\n')
		p.mu.Lock()
		p.log.WriteString(line)
		p.mu.Unlock()
		if err != nil {
			break
		}
		if found := readyLine.FindStringSubmatch(line); found != nil && !announced {
			ready <- found[1] + ":" + found[2]
			announced = true
		}
	}
	p.status = p.command.Wait()
	close(p.exited)
}

// PID returns the process's id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Log returns all that the server has logged.
func (p *Process) Log() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.log.String()
}

// Kill ends the process with SIGKILL, if it still runs.
func (p *Process) Kill() {
	_ = p.command.Process.Kill() // It fails only if the process has ended.
	<-p.exited
}

// Stop sends SIGTERM, and fails unless the server exits cleanly.
func (p *Process) Stop() error {
	if err := p.command.Process.Signal(syscall.SIGTERM); err != nil && !errors.Is(err, os.ErrProcessDone) {
		return err
	}
	defer time.AfterFunc(processTimeout, p.Kill).Stop()
	if <-p.exited; p.status != nil {
		return fmt.Errorf("percodb: %w\n%s", p.status, p.Log())
	}
	return nil
}
