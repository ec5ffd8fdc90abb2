package spansink

// #cgo pkg-config: spansink-static
// #include <spansink.h>
// spansink_error *spansink_open_for_go(const char *config_json, spansink_sink **sink);
// spansink_error *spansink_start_export_for_go(const spansink_sink *sink, void **export);
// spansink_error *spansink_finish_export_for_go(void *export);
import "C"

import (
	"errors"
	"iter"
	"runtime"
	"strings"
	"unsafe"
)

// A call that waits in C takes a thread, and Go ends a program that has 10,000.
const mostThreads = 64

// threads holds an item for each call under way.
type threads chan struct{}

var errorKinds = map[C.spansink_code]error{
	C.SPANSINK_ERROR_CONFIG:   ErrConfig,
	C.SPANSINK_ERROR_INPUT:    ErrInput,
	C.SPANSINK_ERROR_IO:       ErrIO,
	C.SPANSINK_ERROR_LOCKED:   ErrLocked,
	C.SPANSINK_ERROR_LOST:     ErrLost,
	C.SPANSINK_ERROR_CLOSED:   ErrClosed,
	C.SPANSINK_ERROR_DAMAGED:  ErrDamaged,
	C.SPANSINK_ERROR_ARGUMENT: ErrInput,
	C.SPANSINK_ERROR_PANIC:    ErrInternal,
}

func takeError(err *C.spansink_error) error {
	if err == nil {
		return nil
	}
	defer C.spansink_error_free(err)
	return &failure{errorKinds[C.spansink_code(err.code)], C.GoString(err.message)}
}

// withText lends text to C, which would stop reading at a NUL.
func withText(text string, call func(*C.char) *C.spansink_error) error {
	if strings.ContainsRune(text, 0) {
		return &failure{ErrInput, "a path or configuration cannot hold a NUL character"}
	}
	return takeError(call((*C.char)(unsafe.Pointer(unsafe.StringData(text + "\x00")))))
}

// address is never nil, as the library requires even of empty input.
func address(data []byte) unsafe.Pointer {
	if len(data) == 0 {
		data = []byte{0}
	}
	return unsafe.Pointer(&data[0])
}

// nativeSink owns a handle of the library. The handle is freed only once nothing can reach it,
// so no call can race with that, and none needs a lock.
type nativeSink struct {
	handle *C.spansink_sink
	// Apart, so that waiting for the disk never holds up queueing.
	queueing, flushing threads
}

func openNative(text string, open func(*C.char, **C.spansink_sink) *C.spansink_error) (*nativeSink, error) {
	var handle *C.spansink_sink
	if err := withText(text, func(text *C.char) *C.spansink_error { return open(text, &handle) }); err != nil {
		return nil, err
	}
	sink := &nativeSink{handle, make(threads, mostThreads), make(threads, mostThreads)}
	// Freeing may wait for the disk, which a cleanup must not.
	runtime.AddCleanup(sink, func(handle *C.spansink_sink) { go C.spansink_free(handle) }, handle)
	return sink, nil
}

func fromConfig(json *C.char, sink **C.spansink_sink) *C.spansink_error {
	return C.spansink_open_for_go(json, sink)
}

func fromJSON(json *C.char, sink **C.spansink_sink) *C.spansink_error {
	return C.spansink_open(json, sink)
}

func fromPluginsTOML(path *C.char, sink **C.spansink_sink) *C.spansink_error {
	return C.spansink_open_plugins_toml(path, sink)
}

// result ends every call, and keeps the handle alive until then.
func (s *nativeSink) result(err *C.spansink_error) error {
	runtime.KeepAlive(s)
	return takeError(err)
}

// blocking makes a call that may wait for the disk.
func (s *nativeSink) blocking(taken threads, call func() *C.spansink_error) error {
	taken <- struct{}{}
	defer func() { <-taken }()
	return s.result(call())
}

func (s *nativeSink) write(request []byte) error {
	return s.blocking(s.queueing, func() *C.spansink_error { return C.spansink_write(s.handle, address(request), C.size_t(len(request))) })
}

// export waits until what queue writes is durable, and fails if any span is lost meanwhile.
func (s *nativeSink) export(queue func()) error {
	var export unsafe.Pointer
	if err := s.result(C.spansink_start_export_for_go(s.handle, &export)); err != nil {
		return err
	}
	queue()
	return s.blocking(s.flushing, func() *C.spansink_error { return C.spansink_finish_export_for_go(export) })
}

func (s *nativeSink) emit(event []byte) error {
	return s.blocking(s.queueing, func() *C.spansink_error { return C.spansink_emit(s.handle, address(event), C.size_t(len(event))) })
}

func (s *nativeSink) flush() error {
	return s.blocking(s.flushing, func() *C.spansink_error { return C.spansink_flush(s.handle) })
}

func (s *nativeSink) finalFlush() error {
	return s.blocking(s.flushing, func() *C.spansink_error { return C.spansink_final_flush(s.handle) })
}

func (s *nativeSink) close() error {
	return s.blocking(s.flushing, func() *C.spansink_error { return C.spansink_close(s.handle) })
}

func (s *nativeSink) countLost(spans int, cause string) {
	defer runtime.KeepAlive(s)
	_ = withText(cause, func(cause *C.char) *C.spansink_error {
		return C.spansink_count_lost(s.handle, C.uint32_t(spans), cause)
	})
}

func (s *nativeSink) stats() (all []Stats) {
	var first *C.spansink_destination_stats
	var count C.size_t
	// With no NULL argument, this and spansink_paths cannot fail.
	_ = s.result(C.spansink_stats(s.handle, &first, &count))
	defer C.spansink_stats_free(first, count)
	for _, stats := range unsafe.Slice(first, count) {
		all = append(all, Stats{
			Destination: C.GoString(stats.destination),
			Accepted:    uint64(stats.accepted),
			Delivered:   uint64(stats.delivered),
			Lost:        uint64(stats.lost),
			FirstCause:  C.GoString(stats.first_cause),
		})
	}
	return all
}

func (s *nativeSink) paths() (all []string) {
	var first **C.char
	var count C.size_t
	_ = s.result(C.spansink_paths(s.handle, &first, &count))
	defer C.spansink_paths_free(first, count)
	for _, path := range unsafe.Slice(first, count) {
		all = append(all, C.GoString(path))
	}
	return all
}

// requests yields the records under path as protobuf. Each is valid only until the next.
func requests(path string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		var reader *C.spansink_reader
		if err := withText(path, func(path *C.char) *C.spansink_error { return C.spansink_reader_open(path, &reader) }); err != nil {
			yield(nil, err)
			return
		}
		defer C.spansink_reader_free(reader)
		for yieldRequest(reader, yield) {
		}
	}
}

func yieldRequest(reader *C.spansink_reader, yield func([]byte, error) bool) bool {
	var first *C.uint8_t
	var length C.size_t
	if err := takeError(C.spansink_reader_next_request(reader, &first, &length)); err != nil {
		return yield(nil, err) && errors.Is(err, ErrDamaged)
	}
	defer C.spansink_bytes_free(first, length)
	return first != nil && yield(unsafe.Slice((*byte)(first), length), nil)
}

func summaryJSON(path string) (string, error) {
	var summary *C.char
	err := withText(path, func(path *C.char) *C.spansink_error { return C.spansink_summarize(path, &summary) })
	defer C.spansink_text_free(summary)
	return C.GoString(summary), err
}
