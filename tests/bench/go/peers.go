package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/stdout/stdouttrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
)

// peer writes through a buffer and syncs only once, at the end.
func peer(name string, exporter func(io.Writer) sdktrace.SpanExporter) contender {
	return contender{name, func(directory string) (sdktrace.SpanProcessor, func() error) {
		file := must(os.Create(filepath.Join(directory, "peer")))
		buffer := bufio.NewWriterSize(file, 1<<20)
		return lossless(exporter(buffer)), func() error { return errors.Join(buffer.Flush(), file.Sync(), file.Close()) }
	}}
}

var peers = []contender{
	peer("stdouttrace", func(out io.Writer) sdktrace.SpanExporter {
		return must(stdouttrace.New(stdouttrace.WithWriter(out)))
	}),
	peer("otlptrace with protojson", func(out io.Writer) sdktrace.SpanExporter {
		return must(otlptrace.New(context.Background(), &jsonClient{out: out}))
	}),
}

type jsonClient struct {
	out  io.Writer
	line []byte
}

func (*jsonClient) Start(context.Context) error { return nil }
func (*jsonClient) Stop(context.Context) error  { return nil }

func (c *jsonClient) UploadTraces(_ context.Context, groups []*tracepb.ResourceSpans) error {
	c.line = append(must(protojson.MarshalOptions{}.MarshalAppend(c.line[:0], &tracepb.TracesData{ResourceSpans: groups})), '\n')
	_, err := c.out.Write(c.line)
	return err
}
