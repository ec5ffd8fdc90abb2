//go:build cgo

package spansink

import "context"

// call is work on its own goroutine: a cgo call cannot be cancelled, but waiting for it can.
type call struct {
	done chan struct{}
	err  error
}

func start(work func() error) *call {
	c := &call{done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.err = work()
	}()
	return c
}

// finishes waits, and tells whether the work ended before ctx did.
func (c *call) finishes(ctx context.Context) bool {
	select {
	case <-c.done:
		return true
	case <-ctx.Done():
		return false
	}
}

func (c *call) wait(ctx context.Context) error {
	if !c.finishes(ctx) {
		return ctx.Err()
	}
	return c.err
}
