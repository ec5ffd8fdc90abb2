// Times the Go binding beside what a Go user could pick instead, from the first ended span until
// the last is durable. It prints rows as ../table.py describes; CASES picks workloads by name.
package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"local/spansink"
)

// contender opens a processor that writes one file in a directory. Its end follows the shutdown.
type contender struct {
	name string
	open func(directory string) (_ sdktrace.SpanProcessor, end func() error)
}

func lossless(exporter sdktrace.SpanExporter) sdktrace.SpanProcessor {
	return sdktrace.NewBatchSpanProcessor(exporter, sdktrace.WithBlocking())
}

func ours() (all []contender) {
	processors := []func(*spansink.Sink) sdktrace.SpanProcessor{
		(*spansink.Sink).SpanProcessor,
		func(sink *spansink.Sink) sdktrace.SpanProcessor { return lossless(sink.SpanExporter()) },
	}
	for index, name := range []string{"processor", "exporter"} {
		for _, format := range []spansink.Format{spansink.FormatJSONLines, spansink.FormatProto} {
			all = append(all, contender{name + ", " + string(format), func(directory string) (sdktrace.SpanProcessor, func() error) {
				sink := must(spansink.Open(spansink.Config{OutputDirectory: directory, Format: format}))
				return processors[index](sink), sink.Close
			}})
		}
	}
	return all
}

func main() {
	for _, workload := range workloads {
		if strings.Contains(workload.name, os.Getenv("CASES")) {
			compare(workload.name, workload.spans())
		}
	}
}

func compare(workload string, spans []sdktrace.ReadOnlySpan) {
	rates, diskRates := map[string][]float64{}, map[string][]float64{}
	rounds := 5
	if len(spans) == 1 {
		rounds = 101
	}
	for range 1 + rounds {
		for _, contender := range slices.Concat(peers, ours()) {
			taken, written := run(contender, spans)
			rates[contender.name] = append(rates[contender.name], float64(len(spans))/taken)
			diskRates[contender.name] = append(diskRates[contender.name], float64(len(spans))/plainWrite(written))
		}
	}
	fastest := slices.MaxFunc(peers, func(a, b contender) int { return cmp.Compare(median(rates[a.name]), median(rates[b.name])) })
	for _, contender := range ours() {
		fmt.Printf("%s\n", must(json.Marshal(map[string]any{
			"case": workload + ", " + contender.name, "unit": "spans/s", "ours": median(rates[contender.name]),
			"peer_name": fastest.name, "peer": median(rates[fastest.name]), "target": 2, "disk": median(diskRates[contender.name]),
		})))
	}
}

// run gives the seconds taken and the bytes written.
func run(contender contender, spans []sdktrace.ReadOnlySpan) (float64, []byte) {
	directory, remove := scratch()
	defer remove()
	processor, end := contender.open(directory)
	runtime.GC()
	start := time.Now()
	for _, span := range spans {
		processor.OnEnd(span)
	}
	check(errors.Join(processor.Shutdown(context.Background()), end()))
	taken := time.Since(start).Seconds()

	// Every format holds each span's name once, as it is.
	written := must(os.ReadFile(filepath.Join(directory, must(os.ReadDir(directory))[0].Name())))
	if found := bytes.Count(written, []byte(spans[0].Name())); found != len(spans) {
		log.Fatalf("%s wrote %d of %d spans", contender.name, found, len(spans))
	}
	return taken, written
}

func plainWrite(data []byte) float64 {
	directory, remove := scratch()
	defer remove()
	file := must(os.Create(filepath.Join(directory, "plain")))
	start := time.Now()
	for chunk := range slices.Chunk(data, 1<<20) {
		must(file.Write(chunk))
	}
	check(errors.Join(file.Sync(), file.Close()))
	return time.Since(start).Seconds()
}

// scratch is beside the program, since the system's temporary folder may be in memory.
func scratch() (directory string, remove func()) {
	parent := must(os.Open(filepath.Dir(must(os.Executable()))))
	directory = must(os.MkdirTemp(parent.Name(), "scratch-"))
	// Without the sync, the next contender would pay for this removal.
	return directory, func() { check(errors.Join(os.RemoveAll(directory), parent.Sync(), parent.Close())) }
}

// median leaves out the first round, which warms up.
func median(values []float64) float64 {
	return slices.Sorted(slices.Values(values[1:]))[(len(values)-1)/2]
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
