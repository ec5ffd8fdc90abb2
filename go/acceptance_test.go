package spansink_test

// What the product promises on every surface, as Go sees it.

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"local/spansink"
)

// spansOf decodes protobuf requests without spansink's reader.
func spansOf(t *testing.T, requests ...[]byte) (spans []*tracepb.Span) {
	t.Helper()
	var data tracepb.TracesData
	ok(t, proto.Unmarshal(bytes.Join(requests, nil), &data))
	for _, group := range data.ResourceSpans {
		for _, group := range group.ScopeSpans {
			spans = append(spans, group.Spans...)
		}
	}
	return spans
}

func frames(path string) (requests [][]byte) {
	for rest := must(os.ReadFile(path)); len(rest) > 0; {
		end := 4 + binary.BigEndian.Uint32(rest)
		requests, rest = append(requests, rest[4:end]), rest[end:]
	}
	return requests
}

func sameSpans(t *testing.T, decoded []*tracepb.Span, path string) {
	t.Helper()
	equal := func(one *tracepb.Span, other spansink.Span) bool { return proto.Equal(one, other.OTLP) }
	if found := read(t, path); len(found) == 0 || !slices.EqualFunc(decoded, found, equal) {
		t.Fatalf("the %d spans differ from the %d in %s", len(decoded), len(found), path)
	}
}

func TestProjectedSpansAreWrittenInBothFormats(t *testing.T) {
	sink := open(t,
		spansink.Config{Type: spansink.TypeGenAI},
		spansink.Config{Type: spansink.TypeGenAI, Format: spansink.FormatProto},
	)
	emitCorpus(t, sink)
	ok(t, sink.Close())

	lines, framed := sink.Paths()[0], sink.Paths()[1]
	for line := range bytes.Lines(must(os.ReadFile(lines))) {
		if !json.Valid(line) {
			t.Fatalf("not JSON: %s", line)
		}
	}
	sameSpans(t, spansOf(t, frames(framed)...), lines)
	holds(t, framed, namesIn(t, filepath.Join(corpus, "expected/gen_ai.jsonl"))...)
}

func TestAPluginsTOMLStaysByteForByteAndWritesTheBytesThatItsOptionsDo(t *testing.T) {
	t.Chdir(t.TempDir())
	config := "# Kept as it is.\r\n" + string(must(os.ReadFile(filepath.Join(corpus, "plugins.toml")))) +
		"\n[components.config.atof]\nenabled   = false\n"
	ok(t, os.WriteFile("plugins.toml", []byte(config), 0o644))
	sink := must(spansink.OpenPluginsTOML("plugins.toml"))
	emitCorpus(t, sink)
	ok(t, sink.Close())

	if string(must(os.ReadFile("plugins.toml"))) != config {
		t.Fatal("the configuration changed")
	}
	for index, kind := range []spansink.Type{spansink.TypeFull, spansink.TypeGenAI, spansink.TypeOpenInference} {
		path, same := sink.Paths()[index], open(t, spansink.Config{Type: kind, ServiceName: "corpus"})
		emitCorpus(t, same)
		ok(t, same.Close())
		holds(t, path, namesIn(t, filepath.Join(corpus, "expected", string(kind)+".jsonl"))...)
		if !bytes.Equal(must(os.ReadFile(path)), must(os.ReadFile(same.Paths()[0]))) {
			t.Errorf("%s differs from what its Config writes", path)
		}
	}
}

func TestEndpointsAndFileSinksGetTheSameSpans(t *testing.T) {
	var mu sync.Mutex
	var bodies [][]byte
	var teams []string
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		bodies, teams = append(bodies, must(io.ReadAll(request.Body))), append(teams, request.Header.Get("x-team"))
	}))
	defer collector.Close()
	sink := open(t, spansink.Config{}, spansink.Config{
		Endpoint: collector.URL,
		Headers:  map[string]string{"x-team": "evals"},
		Timeout:  time.Minute,
	})
	emitCorpus(t, sink)
	provider := providerOf(sink.SpanProcessor())
	for _, name := range numbers(3000) {
		end(provider, name)
	}
	ok(t, sink.Close())

	mu.Lock()
	defer mu.Unlock()
	sameSpans(t, spansOf(t, bodies...), sink.Paths()[0])
	if !reflect.DeepEqual(slices.Compact(teams), []string{"evals"}) {
		t.Fatalf("headers: %v", teams)
	}
}

func TestEndpointOnlyOptionsAreRefusedByName(t *testing.T) {
	_, err := spansink.Open(spansink.Config{
		OutputDirectory:   t.TempDir(),
		Endpoint:          "http://127.0.0.1:0",
		HeaderEnv:         map[string]string{"authorization": "TOKEN"},
		InsecureHTTPHosts: []string{"collector.invalid"},
		TLS:               spansink.TLS{Certificate: "ca.pem"},
		Timeout:           time.Second,
	})
	fails(t, err, spansink.ErrConfig,
		"Endpoint, HeaderEnv, InsecureHTTPHosts, TLS, Timeout do not apply to a file sink destination")
}

func TestOutputIsOwnerOnly(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "out")
	defer syscall.Umask(syscall.Umask(0))
	sink := open(t, spansink.Config{OutputDirectory: directory})
	for path, want := range map[string]os.FileMode{directory: 0o700, sink.Paths()[0]: 0o600} {
		if got := must(os.Stat(path)).Mode().Perm(); got != want {
			t.Errorf("%s has mode %v", path, got)
		}
	}
}

func TestOutputIsConfined(t *testing.T) {
	t.Chdir(t.TempDir())
	ok(t, os.WriteFile("outside", []byte("mine"), 0o600))
	ok(t, os.Mkdir("out", 0o700))
	ok(t, os.Symlink("../outside", "out/link"))
	_, err := spansink.Open(spansink.Config{OutputDirectory: "out", Filename: "../outside", Mode: spansink.ModeOverwrite})
	fails(t, err, spansink.ErrConfig, "Filename")
	_, err = spansink.Open(spansink.Config{OutputDirectory: "out", Filename: "link", Mode: spansink.ModeOverwrite})
	fails(t, err, spansink.ErrIO, "link")
	if string(must(os.ReadFile("outside"))) != "mine" {
		t.Fatal("a file outside the directory changed")
	}
}

func TestOutputIsDurableOnceFlushed(t *testing.T) {
	directory := inChild(t, func(directory string) {
		provider := providerOf(open(t, spansink.Config{OutputDirectory: directory}).SpanProcessor())
		for _, name := range numbers(1000) {
			end(provider, name)
		}
		ok(t, provider.ForceFlush(background))
	})
	holds(t, directory, numbers(1000)...)
}

func TestTwoSinksOnOnePathAreRejected(t *testing.T) {
	config := spansink.Config{OutputDirectory: t.TempDir(), Filename: "run.jsonl"}
	first := open(t, config)
	_, err := spansink.Open(config)
	fails(t, err, spansink.ErrLocked, "run.jsonl")
	ok(t, first.Close())
	_, err = spansink.Open(config, config)
	fails(t, err, spansink.ErrConfig, "destination 0 and destination 1")
}
