// Traces a small agent into ./traces, then scores the run from the file.
package main

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"

	"local/spansink"
)

func main() {
	sink, err := spansink.Open(spansink.Config{OutputDirectory: "traces", ServiceName: "agent"})
	if err != nil {
		log.Fatal(err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(sink.SpanProcessor()))
	tracer := provider.Tracer("agent")

	ctx, agent := tracer.Start(context.Background(), "invoke_agent planner")
	_, tool := tracer.Start(ctx, "execute_tool search")
	tool.SetAttributes(attribute.Int("results", 3))
	tool.End()
	agent.End()

	// Fails unless every span is on disk.
	if err := sink.Close(); err != nil {
		log.Fatal(err)
	}

	for span, err := range spansink.Read(sink.Paths()[0]) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(span.Name, span.Attributes, span.End.Sub(span.Start))
	}
}
