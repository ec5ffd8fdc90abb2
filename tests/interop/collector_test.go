// Package interop checks spansink against the OpenTelemetry Collector's own code. It is a module of
// its own, so that users do not inherit the Collector's dependencies.
package interop

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/open-telemetry/opentelemetry-collector-contrib/exporter/fileexporter"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/exporter/exportertest"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"local/spansink"
)

// Our formats, with the Collector's names for them.
var formats = map[spansink.Format]string{spansink.FormatJSONLines: "json", spansink.FormatProto: "proto"}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func inBothFormats(t *testing.T, test func(*testing.T, spansink.Format)) {
	for format := range formats {
		t.Run(string(format), func(t *testing.T) { test(t, format) })
	}
}

func encoded(traces ptrace.Traces) []byte {
	return must((&ptrace.ProtoMarshaler{}).MarshalTraces(traces))
}

// writeWithSpansink gives the file that holds these requests.
func writeWithSpansink(config spansink.Config, requests ...[]byte) string {
	sink := must(spansink.Open(config))
	for _, request := range requests {
		check(sink.Write(request))
	}
	check(sink.Close())
	return sink.Paths()[0]
}

// decodeWithCollector splits a file as the Collector frames it, and decodes each record with pdata.
func decodeWithCollector(t *testing.T, path string, format spansink.Format) (records []ptrace.Traces) {
	for rest := must(os.ReadFile(path)); len(rest) > 0; {
		var record []byte
		var decoder ptrace.Unmarshaler
		if format == spansink.FormatProto {
			end := 4 + binary.BigEndian.Uint32(rest)
			record, rest, decoder = rest[4:end], rest[end:], &ptrace.ProtoUnmarshaler{}
		} else {
			record, rest, _ = bytes.Cut(rest, []byte("\n"))
			decoder = &ptrace.JSONUnmarshaler{DisallowUnknownFields: true}
		}
		traces := must(decoder.UnmarshalTraces(record))
		if len(record) > 1<<20 && traces.SpanCount() > 1 {
			t.Errorf("a record of %d bytes passes the file receiver's line limit", len(record))
		}
		records = append(records, traces)
	}
	return records
}

// writeWithCollector gives a file in which the file exporter put a log record after each trace record.
func writeWithCollector(t *testing.T, format spansink.Format, records ...ptrace.Traces) string {
	ctx, factory := context.Background(), fileexporter.NewFactory()
	config := factory.CreateDefaultConfig().(*fileexporter.Config)
	config.Path, config.FormatType, config.Rotation = filepath.Join(t.TempDir(), "collector.out"), formats[format], nil
	settings, host := exportertest.NewNopSettings(factory.Type()), componenttest.NewNopHost()
	spans, logs := must(factory.CreateTraces(ctx, settings, config)), must(factory.CreateLogs(ctx, settings, config))
	check(errors.Join(spans.Start(ctx, host), logs.Start(ctx, host)))

	log := plog.NewLogs()
	entry := log.ResourceLogs().AppendEmpty().ScopeLogs().AppendEmpty().LogRecords().AppendEmpty()
	entry.SetTimestamp(1_800_000_000_000_000_000)
	entry.Body().SetStr("not a span")
	for _, traces := range records {
		check(errors.Join(spans.ConsumeTraces(ctx, traces), logs.ConsumeLogs(ctx, log)))
	}
	check(errors.Join(spans.Shutdown(ctx), logs.Shutdown(ctx)))
	return config.Path
}

// flatten gives each span with its resource and scope as text, whatever the grouping.
func flatten(records ...ptrace.Traces) (spans []string) {
	for _, traces := range records {
		for _, resource := range traces.ResourceSpans().All() {
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					alone := ptrace.NewTraces()
					outer := alone.ResourceSpans().AppendEmpty()
					inner := outer.ScopeSpans().AppendEmpty()
					resource.Resource().CopyTo(outer.Resource())
					outer.SetSchemaUrl(resource.SchemaUrl())
					scope.Scope().CopyTo(inner.Scope())
					inner.SetSchemaUrl(scope.SchemaUrl())
					span.CopyTo(inner.Spans().AppendEmpty())
					spans = append(spans, string(must((&ptrace.JSONMarshaler{}).MarshalTraces(alone))))
				}
			}
		}
	}
	return spans
}

func same(t *testing.T, got, want []string) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d spans, want %d", len(got), len(want))
	}
	for index := range want {
		if got[index] != want[index] {
			t.Fatalf("span %d:\n got %.3000s\nwant %.3000s", index, got[index], want[index])
		}
	}
}

func TestTheCollectorDecodesOurFiles(t *testing.T) {
	inBothFormats(t, func(t *testing.T, format spansink.Format) {
		odd, random := oddTraces(), randomTraces(600)
		path := writeWithSpansink(spansink.Config{OutputDirectory: t.TempDir(), Format: format}, encoded(odd), encoded(random))
		same(t, flatten(decodeWithCollector(t, path, format)...), flatten(odd, random))
	})
}

func TestTheCollectorDecodesValuesThatHadToBeMended(t *testing.T) {
	inBothFormats(t, func(t *testing.T, format spansink.Format) {
		traces := ptrace.NewTraces()
		span := addSpan(traces.ResourceSpans().AppendEmpty().ScopeSpans().AppendEmpty(), 1)
		span.SetName("caf\xc3")
		deep := span.Attributes().PutEmptyMap("deep")
		for range 100 {
			deep = deep.PutEmptyMap("in")
		}
		deep.PutStr("core", "\xff")

		path := writeWithSpansink(spansink.Config{OutputDirectory: t.TempDir(), Format: format}, encoded(traces))
		got := decodeWithCollector(t, path, format)[0].ResourceSpans().At(0).ScopeSpans().At(0).Spans().At(0)
		if values := fmt.Sprint(got.Attributes().AsRaw()); got.Name() != "caf\uFFFD" || !strings.Contains(values, "{\"core\":\"\uFFFD\"}") {
			t.Fatalf("%q, %s", got.Name(), values)
		}
	})
}

func TestTheCollectorDecodesEveryProjectionOfRelaysEvents(t *testing.T) {
	inBothFormats(t, func(t *testing.T, format spansink.Format) {
		var configs []spansink.Config
		for _, projection := range []spansink.Type{spansink.TypeFull, spansink.TypeGenAI, spansink.TypeOpenInference} {
			configs = append(configs, spansink.Config{OutputDirectory: t.TempDir(), Format: format, Type: projection})
		}
		sink := must(spansink.Open(configs...))
		for _, events := range must(filepath.Glob("../relay/corpus/*/events.atof.jsonl")) {
			for line := range bytes.Lines(must(os.ReadFile(events))) {
				check(sink.Emit(line))
			}
		}
		check(sink.Close())
		for _, stats := range sink.Stats() {
			if found := len(flatten(decodeWithCollector(t, stats.Destination, format)...)); found == 0 || uint64(found) != stats.Accepted {
				t.Errorf("found %d spans: %+v", found, stats)
			}
		}
	})
}

func TestWeReadWhatTheCollectorsFileExporterWrites(t *testing.T) {
	inBothFormats(t, func(t *testing.T, format spansink.Format) {
		odd, random := oddTraces(), randomTraces(600)
		var want tracepb.TracesData
		check(proto.Unmarshal(append(encoded(odd), encoded(random)...), &want))
		var got []spansink.Span
		for span, err := range spansink.Read(writeWithCollector(t, format, odd, random)) {
			got = append(got, must(span, err))
		}
		if len(got) != odd.SpanCount()+random.SpanCount() {
			t.Fatalf("read %d spans", len(got))
		}
		if first := got[0]; first.Resource["service.name"] != "interop" || first.Scope.Version != "1.0" || first.Attributes["lowest"] != int64(math.MinInt64) {
			t.Errorf("%.3000v", first)
		}
		for _, group := range want.ResourceSpans {
			for _, group := range group.ScopeSpans {
				for _, span := range group.Spans {
					if !proto.Equal(got[0].OTLP, span) {
						t.Fatalf("got %.3000v\nwant %.3000v", got[0].OTLP, span)
					}
					got = got[1:]
				}
			}
		}
	})
}

func TestWeAppendToTheCollectorsFile(t *testing.T) {
	inBothFormats(t, func(t *testing.T, format spansink.Format) {
		directory, name := filepath.Split(writeWithCollector(t, format, oddTraces()))
		path := writeWithSpansink(spansink.Config{OutputDirectory: directory, Filename: name, Format: format}, encoded(randomTraces(5)))
		found := 0
		for span, err := range spansink.Read(path) {
			must(span, err)
			found++
		}
		if want := oddTraces().SpanCount() + 5; found != want {
			t.Fatalf("read %d spans, want %d", found, want)
		}
	})
}
