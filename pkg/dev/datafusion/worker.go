package datafusion

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
)

//go:embed worker.py
var workerScript string

// worker is a process that serves one request at a time. It ends when its input does, so it cannot outlive this one.
type worker struct {
	process  *exec.Cmd
	requests io.Writer
	replies  *bufio.Reader
}

func startWorker(python string) (*worker, error) {
	process := exec.Command(python, "-c", workerScript)
	process.Stderr = os.Stderr
	requests, inErr := process.StdinPipe()
	replies, outErr := process.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	return &worker{process, requests, bufio.NewReader(replies)}, process.Start()
}

// reply is a worker's answer. Error is DataFusion's, after which the worker can go on.
type reply struct {
	Error  string
	Bytes  int
	stream []byte
}

// call fails if the worker can no longer be used. DataFusion cannot be interrupted, so a context that ends kills it.
func (w *worker) call(ctx context.Context, request any) (got reply, err error) {
	spare := context.AfterFunc(ctx, func() { _ = w.process.Process.Kill() })
	defer func() {
		if !spare() {
			err = ctx.Err()
		}
	}()
	if err := json.NewEncoder(w.requests).Encode(request); err != nil {
		return got, err
	}
	line, err := w.replies.ReadBytes('\n')
	if err != nil {
		return got, fmt.Errorf("DataFusion's process ended: %w", err)
	}
	if err := json.Unmarshal(line, &got); err != nil {
		return got, err
	}
	got.stream = make([]byte, got.Bytes)
	_, err = io.ReadFull(w.replies, got.stream)
	return got, err
}

func (w *worker) stop() {
	_ = w.process.Process.Kill() // It may have ended already.
	_ = w.process.Wait()
}
