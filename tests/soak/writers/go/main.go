// A writer as ../../harness.py describes.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"local/spansink"
)

func main() {
	run, ctx := os.Args[3], context.Background()
	sink, err := spansink.Open(spansink.Config{OutputDirectory: os.Args[1], Format: spansink.Format(os.Args[2]), Filename: "out"})
	if err != nil {
		log.Fatal(err)
	}
	tracer := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(sink.SpanProcessor())).Tracer("soak")
	for batch := 0; ; batch++ {
		for index := range 20 {
			_, span := tracer.Start(ctx, fmt.Sprint(run, " ", batch, " ", index))
			span.SetAttributes(attribute.String("text", strings.Repeat("x", 8000)))
			span.End()
		}
		if err := sink.Flush(ctx); err != nil {
			log.Fatal(err)
		}
		fmt.Println(run, batch)
	}
}
