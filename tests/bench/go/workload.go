package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
)

var (
	prose = strings.SplitAfter(`the model said that a function returns results, with each request and then `+
		"checks its answer. Please explain why this happens \"quoted\" done.\n naïve café →", " ")
	cjk     = []string{"模型", "は回答を", "確認します。", "요청을 ", "处理中，", "東京", "\n"}
	escapes = []string{`{"a":`, `"b\n"`, "\n", "\t", `\\`, "\x1b[0m", `C:\x`, "}"}
)

// workload is 8 scalar attributes, and whatever extend adds.
type workload struct {
	name   string
	count  int
	scopes int
	extend func(trace.Span, *rand.Rand)
}

var workloads = []workload{
	{"small", 25_600, 1, addNothing},
	{"llm", 5120, 1, func(span trace.Span, random *rand.Rand) { addTexts(span, prose, 4096, random) }},
	{"mixed", 5120, 5, addAnything},
	{"1 MB strings", 16, 1, func(span trace.Span, random *rand.Rand) {
		span.SetAttributes(attribute.String("text", text(prose, 1e6, random)))
	}},
	{"500 attributes", 512, 1, func(span trace.Span, random *rand.Rand) { addAttributes(span, 492, random) }},
	{"100 events", 768, 1, func(span trace.Span, random *rand.Rand) { addEvents(span, 100, random) }},
	{"200 scopes", 20_480, 200, addNothing},
	{"CJK text", 2048, 1, func(span trace.Span, random *rand.Rand) { addTexts(span, cjk, 4096, random) }},
	{"escape-heavy text", 1536, 1, func(span trace.Span, random *rand.Rand) { addTexts(span, escapes, 4096, random) }},
	{"one span", 1, 1, addNothing},
}

func addNothing(trace.Span, *rand.Rand) {}

func addAttributes(span trace.Span, count int, random *rand.Rand) {
	for index := range count {
		key := attribute.Key(fmt.Sprint("field.", index))
		if index%2 == 0 {
			span.SetAttributes(key.String(text(prose, 20, random)))
		} else {
			span.SetAttributes(key.Int(random.IntN(1e6)))
		}
	}
}

func addEvents(span trace.Span, count int, random *rand.Rand) {
	for index := range count {
		span.AddEvent("chunk", trace.WithAttributes(attribute.Int("index", index), attribute.String("text", text(prose, 20, random))))
	}
}

func addAnything(span trace.Span, random *rand.Rand) {
	switch random.IntN(8) {
	case 0, 1:
		addTexts(span, [][]string{prose, cjk, escapes}[random.IntN(3)], random.IntN(8000), random)
	case 2:
		addAttributes(span, random.IntN(60), random)
	case 3:
		addEvents(span, random.IntN(12), random)
	case 4:
		span.SetStatus(codes.Error, text(prose, 200, random))
	case 5:
		embedding := make([]float64, 64)
		for index := range embedding {
			embedding[index] = random.Float64()
		}
		span.SetAttributes(attribute.Float64Slice("embedding", embedding))
	}
}

func (w workload) spans() []sdktrace.ReadOnlySpan {
	random, recorder := rand.New(rand.NewPCG(7, 7)), tracetest.NewSpanRecorder()
	limits := sdktrace.NewSpanLimits()
	limits.AttributeCountLimit = 500
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder), sdktrace.WithRawSpanLimits(limits))
	parent, _ := provider.Tracer("bench").Start(context.Background(), "root")
	for index := range w.count {
		tracer := provider.Tracer(fmt.Sprint("library-", random.IntN(w.scopes)))
		_, span := tracer.Start(parent, "chat demo-model", trace.WithSpanKind(trace.SpanKindClient), trace.WithAttributes(
			attribute.String("gen_ai.operation.name", "chat"),
			attribute.String("gen_ai.request.model", "demo-model"),
			attribute.String("gen_ai.response.id", fmt.Sprintf("response-%012x", random.Uint32())),
			attribute.Int("gen_ai.usage.input_tokens", random.IntN(9000)),
			attribute.Int("gen_ai.usage.output_tokens", random.IntN(900)),
			attribute.Float64("gen_ai.request.temperature", random.Float64()),
			attribute.Bool("gen_ai.request.stream", random.IntN(2) == 0),
			attribute.Int("step", index),
		))
		w.extend(span, random)
		span.End()
	}
	return recorder.Ended()
}

func addTexts(span trace.Span, words []string, bytesEach int, random *rand.Rand) {
	for _, key := range []string{"gen_ai.input.messages", "gen_ai.output.messages"} {
		span.SetAttributes(attribute.String(key, text(words, bytesEach, random)))
	}
}

func text(words []string, bytes int, random *rand.Rand) string {
	var built strings.Builder
	for built.Len() < bytes {
		built.WriteString(words[random.IntN(len(words))])
	}
	return built.String()
}
