//go:build cgo

package spansink

import (
	"reflect"
	"time"
	"unicode/utf8"
)

// Config describes one destination: a file if it has an OutputDirectory, or else an endpoint.
// A field at its zero value takes the default. Open names any that is set for the wrong kind.
type Config struct {
	// For files.

	OutputDirectory string // Nothing is written outside it. Missing levels are created.
	Filename        string // By default a new, unique name.
	Format          Format
	Mode            Mode

	// For endpoints.

	Endpoint          string // The collector's URL.
	Transport         Transport
	Headers           map[string]string
	HeaderEnv         map[string]string // Headers whose values are in environment variables.
	HeaderFile        map[string]string // Headers whose values are in files.
	TLS               TLS
	Timeout           time.Duration // For one request, with its retries.
	InsecureHTTPHosts []string      // Hosts besides loopback that may be reached without TLS.

	// How events given to [Sink.Emit] become spans.

	Type                            Type
	MarkProjection                  MarkProjection
	MarkExcludeNames                []string // Nil takes the default; an empty slice excludes none.
	PromoteMetadataPrefixes         []string
	PromoteResourceMetadataPrefixes []string
	InstrumentationScope            string
	CompletedSpanContextTTL         time.Duration

	// For every span, also those of a tracer provider.

	AttributeMappings  []AttributeMapping
	ServiceName        string
	ServiceNamespace   string
	ServiceVersion     string
	ResourceAttributes map[string]string

	// Batching. The OTEL_BSP_* variables come before the defaults.

	MaxQueueSize       int
	MaxExportBatchSize int
	ScheduledDelay     time.Duration
}

// FileSettings are the fields of a [Config] that say where and how a file is written.
type FileSettings struct {
	OutputDirectory string
	Filename        string
	Format          Format
	Mode            Mode
}

// TLS names PEM files for a private authority or a client certificate.
type TLS struct {
	Certificate       string
	ClientCertificate string
	PrivateKey        string
}

// AttributeMapping copies the attribute Key under the name Alias.
type AttributeMapping struct {
	Key   string
	Alias string
}

// Format is how a file's records are laid out.
type Format string

const (
	FormatJSONLines Format = "json_lines" // The default.
	FormatProto     Format = "proto"
)

// Mode is what becomes of an existing file.
type Mode string

const (
	ModeAppend    Mode = "append" // The default.
	ModeOverwrite Mode = "overwrite"
)

// Transport is how requests reach a collector.
type Transport string

const (
	TransportHTTPBinary Transport = "http_binary" // The default.
	TransportGRPC       Transport = "grpc"        // Needs a library built with FEATURES=grpc.
)

// Type is the convention by which events become spans.
type Type string

const (
	TypeFull          Type = "full" // The default.
	TypeGenAI         Type = "gen_ai"
	TypeOpenInference Type = "openinference"
)

// MarkProjection is what a mark event becomes.
type MarkProjection string

const (
	MarkInherit MarkProjection = "inherit" // The default, and the same as MarkEvent.
	MarkEvent   MarkProjection = "event"
	MarkTool    MarkProjection = "tool"
)

// plain prepares options for encoding/json: zero fields are left out, and durations become
// milliseconds. It refuses invalid UTF-8, which that package would turn into a different path.
func plain(value reflect.Value, field string) (_ any, err error) {
	switch value.Kind() {
	case reflect.Struct:
		options := map[string]any{}
		for member, value := range value.Fields() {
			if !value.IsZero() && err == nil {
				options[member.Name], err = plain(value, member.Name)
			}
		}
		return options, err
	case reflect.Slice:
		items := make([]any, value.Len())
		for index := 0; index < len(items) && err == nil; index++ {
			items[index], err = plain(value.Index(index), field)
		}
		return items, err
	case reflect.Map:
		for key, text := range value.Seq2() {
			if err == nil {
				_, err = plain(reflect.ValueOf(key.String()+" "+text.String()), field)
			}
		}
	case reflect.String:
		if !utf8.ValidString(value.String()) {
			err = &failure{ErrConfig, field + " is not UTF-8"}
		}
	case reflect.Int64:
		duration := time.Duration(value.Int())
		if duration > 0 {
			duration = max(duration, time.Millisecond)
		}
		return duration.Milliseconds(), nil
	}
	return value.Interface(), err
}
