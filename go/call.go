//go:build cgo

package spansink

import (
	"context"
	"maps"
	"slices"
	"sync"
)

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

// await gives the work's result, or that of ctx if it ends first.
func await(ctx context.Context, work func() error) error {
	if ctx.Done() == nil {
		// It never ends, and another goroutine would only have to be woken.
		return work()
	}
	return start(work).wait(ctx)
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

// calls are those under way, whether or not anyone still waits for them.
type calls struct {
	mu      sync.Mutex
	running map[*call]bool
}

func (cs *calls) start(work func() error) *call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var c *call
	c = start(func() error {
		defer func() {
			cs.mu.Lock()
			defer cs.mu.Unlock()
			delete(cs.running, c)
		}()
		return work()
	})
	if cs.running == nil {
		cs.running = map[*call]bool{}
	}
	cs.running[c] = true
	return c
}

func (cs *calls) now() []*call {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	return slices.Collect(maps.Keys(cs.running))
}
