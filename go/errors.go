//go:build cgo

package spansink

import "errors"

// The kinds of failure, for [errors.Is]. An error's own message names its cause and place.
var (
	ErrConfig   = errors.New("spansink: an option is wrong or does not apply")
	ErrInput    = errors.New("spansink: input is malformed or past a limit")
	ErrIO       = errors.New("spansink: a file or endpoint could not be used")
	ErrLocked   = errors.New("spansink: another writer holds the file")
	ErrLost     = errors.New("spansink: spans were accepted but not delivered")
	ErrClosed   = errors.New("spansink: already closed")
	ErrDamaged  = errors.New("spansink: a file has a torn tail or a damaged record")
	ErrInternal = errors.New("spansink: internal error")
)

type failure struct {
	kind    error
	message string
}

func (f *failure) Error() string { return "spansink: " + f.message }
func (f *failure) Unwrap() error { return f.kind }
