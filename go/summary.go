//go:build cgo

package spansink

import "encoding/json"

// Summary says whether the evidence is whole, and what each trace did.
type Summary struct {
	Complete bool      `json:"complete"` // Whether there are no problems.
	Problems []Problem `json:"problems"`
	Traces   []Trace   `json:"traces"` // By start time.
}

// Problem is one reason why the evidence is not complete.
type Problem struct {
	Kind    string `json:"kind"` // Such as "torn_tail" or "missing_parent".
	Message string `json:"message"`
	Path    string `json:"path"`
	Line    uint64 `json:"line"` // From 1; 0 in a protobuf file.
	Offset  uint64 `json:"offset"`
	TraceID string `json:"trace_id"`
	SpanID  string `json:"span_id"`
}

// Trace is the spans that share a trace id. An int is a span's position among those that [Read] yields.
type Trace struct {
	TraceID           string     `json:"trace_id"`
	Roots             []int      `json:"roots"`
	Spans             []int      `json:"spans"` // Each before its children, and siblings by start time.
	Errors            []int      `json:"errors"`
	StartTimeUnixNano uint64     `json:"start_time_unix_nano"`
	EndTimeUnixNano   uint64     `json:"end_time_unix_nano"`
	ToolCalls         []ToolCall `json:"tool_calls"`
	LLMCalls          []LLMCall  `json:"llm_calls"`
	Usage             Usage      `json:"usage"`
}

// ToolCall is one call of a tool.
type ToolCall struct {
	Span      int             `json:"span"`
	SpanID    string          `json:"span_id"`
	Name      string          `json:"name"`
	CallID    string          `json:"call_id"`
	Arguments json.RawMessage `json:"arguments"`
	Result    json.RawMessage `json:"result"`
	Error     *string         `json:"error"` // Nil unless it failed.
}

// LLMCall is one call of a language model.
type LLMCall struct {
	Span   int     `json:"span"`
	SpanID string  `json:"span_id"`
	Model  string  `json:"model"`
	Usage  Usage   `json:"usage"`
	Error  *string `json:"error"` // Nil unless it failed.
}

// Usage counts tokens. A count that was not reported is 0.
type Usage struct {
	InputTokens      uint64 `json:"input_tokens"`
	OutputTokens     uint64 `json:"output_tokens"`
	TotalTokens      uint64 `json:"total_tokens"`
	CacheReadTokens  uint64 `json:"cache_read_tokens"`
	CacheWriteTokens uint64 `json:"cache_write_tokens"`
}

// Summarize reads a trace file, or a directory of them, whole.
func Summarize(path string) (summary Summary, err error) {
	text, err := summaryJSON(path)
	if err == nil {
		err = json.Unmarshal([]byte(text), &summary)
	}
	return summary, err
}
