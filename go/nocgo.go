//go:build !cgo

package spansink

// Every other file needs cgo, so this is the one error that the compiler prints here.
const _ int = "spansink needs cgo: install a C compiler and set CGO_ENABLED=1"
