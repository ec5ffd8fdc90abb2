//! Tool calls, LLM calls and tokens.

use serde_json::json;
use spansink::otlp::{Span, Value};
use spansink::read::Run;

use super::{read_spans, span, text, with};

fn operation(number: u64, parent: u64, name: &str, input_tokens: i64) -> Span {
    with(
        span(number, parent),
        &[
            ("gen_ai.operation.name", text(name)),
            ("gen_ai.usage.input_tokens", Value::IntValue(input_tokens)),
        ],
    )
}

/// What Relay wrote for one run, under `full`, `gen_ai` and `openinference`.
fn relay_runs(case: &str) -> [Run; 3] {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/relay/corpus");
    ["full", "gen_ai", "openinference"]
        .map(|name| spansink::read(format!("{folder}/{case}/expected/{name}.jsonl")).unwrap())
}

#[test]
fn totals_on_a_parent_are_not_counted_again() {
    let chat = |number, parent, tokens| operation(number, parent, "chat", tokens);
    let agent = |number, parent, tokens| operation(number, parent, "invoke_agent", tokens);
    let tool = |number, parent| operation(number, parent, "execute_tool", 0);
    for (spans, tokens, calls) in [
        (
            vec![agent(1, 0, 30), chat(2, 1, 10), chat(3, 1, 20)],
            30,
            vec![10, 20],
        ),
        (vec![agent(1, 0, 30)], 30, vec![]),
        (
            vec![agent(1, 0, 30), chat(2, 1, 10), chat(3, 1, 0)],
            30,
            vec![10, 0],
        ),
        (
            vec![chat(1, 0, 10), span(2, 1), chat(3, 2, 10)],
            10,
            vec![10],
        ),
        (vec![chat(1, 0, 10), chat(2, 1, 0)], 10, vec![10]),
        // A model calls a tool, which asks another model.
        (
            vec![chat(1, 0, 10), tool(2, 1), chat(3, 2, 20)],
            30,
            vec![10, 20],
        ),
        (
            vec![
                agent(1, 0, 35),
                agent(2, 1, 20),
                chat(3, 2, 20),
                chat(4, 1, 10),
                operation(5, 1, "embeddings", 5),
            ],
            35,
            vec![20, 10],
        ),
        (
            vec![chat(2, 1, 10), chat(3, 1, 20), chat(3, 1, 20)],
            30,
            vec![10, 20],
        ),
    ] {
        let run = read_spans(spans);
        let summary = run.summary(&run.traces[0]);
        let each = Vec::from_iter(summary.llm_calls.iter().map(|call| call.usage.input_tokens));
        assert_eq!(
            (summary.usage.input_tokens, summary.usage.total_tokens, each),
            (tokens, tokens, calls)
        );
    }
}

#[test]
fn tool_calls_come_in_call_order_not_in_tree_or_file_order() {
    let tool = |number, parent| operation(number, parent, "execute_tool", 0);
    let run = read_spans([tool(5, 2), tool(4, 3), span(3, 1), span(2, 1), span(1, 0)]);
    assert_eq!(
        Vec::from_iter(
            run.tool_calls(&run.traces[0])
                .into_iter()
                .map(|call| call.name)
        ),
        ["4", "5"]
    );
}

#[test]
fn relays_three_conventions_give_the_same_tool_calls() {
    let [full, gen_ai, open_inference] = relay_runs("02-tool-calls").map(|run| {
        let calls = run.traces.iter().flat_map(|trace| run.tool_calls(trace));
        Vec::from_iter(calls.map(|call| {
            (
                call.span_id,
                call.arguments,
                call.result,
                call.error.is_some(),
            )
        }))
    });
    assert_eq!(
        full[0].1,
        Some(json!({"description": "not metadata", "title": "Tides"}))
    );
    assert_eq!(full[0].2, Some(json!({"copies": 2, "shelf": "B4"})));
    // Later calls differ in the files themselves: `full` has no empty arguments, `gen_ai` no failed results.
    assert_eq!(
        (&full[..2], &full[..2]),
        (&gen_ai[..2], &open_inference[..2])
    );
    assert_eq!([full.len(), gen_ai.len(), open_inference.len()], [8; 3]);
}

#[test]
fn tokens_in_relays_full_convention_match_those_that_relay_counts_itself() {
    for case in [
        "03-openai-chat",
        "04-openai-responses",
        "05-anthropic",
        "07-streaming",
        "06-llm-other-shapes",
    ] {
        let [full, gen_ai, mut open_inference] = relay_runs(case).map(|run| {
            let calls = run.traces.iter().flat_map(|trace| run.llm_calls(trace));
            Vec::from_iter(calls.map(|call| (call.span_id, call.model, call.usage)))
        });
        assert!(
            full.iter().any(|(.., usage)| usage.total_tokens > 0),
            "{case}"
        );
        // Only under `gen_ai` does Relay count Gemini's thoughts as output.
        for ((.., usage), (.., other)) in open_inference.iter_mut().zip(gen_ai) {
            usage.output_tokens = usage.output_tokens.max(other.output_tokens);
        }
        assert_eq!(full, open_inference, "{case}");
    }
}

#[test]
fn marks_dressed_as_tools_are_not_tool_calls() {
    let mark = with(
        span(1, 0),
        &[
            ("nemo_relay.scope_type", text("tool")),
            ("nemo_relay.mark.projection", text("tool")),
        ],
    );
    let run = read_spans([mark]);
    assert_eq!(run.tool_calls(&run.traces[0]), []);
}

#[test]
fn input_includes_cached_tokens_and_output_includes_thoughts_in_any_providers_response() {
    let gemini = json!({"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 3, "cachedContentTokenCount": 4});
    let oci = json!({"usage": {"promptTokens": 10, "completionTokens": 5, "promptTokensDetails": {"cachedTokens": 4}}});
    let first = json!({"input_tokens": 5, "output_tokens": 3, "cache_read_input_tokens": 4});
    let last = json!({"input_tokens": 1, "output_tokens": 2});
    let anthropic = json!({"input_tokens": 1, "output_tokens": 2, "iterations": [first, last]});
    for (member, value) in [
        ("usageMetadata", gemini),
        ("chatResponse", oci),
        ("usage", anthropic),
    ] {
        let key = format!("nemo_relay.end.output.{member}");
        let attributes = [
            ("nemo_relay.scope_type", text("llm")),
            (&key, text(&value.to_string())),
        ];
        let usage = read_spans([with(span(1, 0), &attributes)]).spans[0].usage();
        let counts = [
            usage.input_tokens,
            usage.output_tokens,
            usage.total_tokens,
            usage.cache_read_tokens,
        ];
        assert_eq!(counts, [10, 5, 15, 4], "{member}");
    }
}

#[test]
fn a_tools_text_and_digits_come_back_unchanged() {
    const DIGITS: &str = "123456789012345678901234567890";
    let order = format!(r#"{{"order":{DIGITS},"count":18446744073709551615}}"#);
    for (key, stored, wanted) in [
        ("nemo_relay.end.output", "42", json!("42")),
        ("nemo_relay.end.output", "[42]", json!([42])),
        ("gen_ai.tool.call.result", "42", json!(42)),
        ("gen_ai.tool.call.result", DIGITS, json!(DIGITS)),
        (
            "output.value",
            &order,
            json!({"order": DIGITS, "count": u64::MAX}),
        ),
    ] {
        let run = read_spans([with(
            operation(1, 0, "execute_tool", 0),
            &[(key, text(stored))],
        )]);
        assert_eq!(run.tool_calls(&run.traces[0])[0].result, Some(wanted));
    }
}

#[test]
fn the_model_that_answered_comes_before_the_one_that_was_asked() {
    let asked = ("llm.request.model_name", text("asked"));
    let answered = ("llm.response.model_name", text("answered"));
    let chat = |number, names: &[_]| with(operation(number, 1, "chat", 0), names);
    let run = read_spans([
        span(1, 0),
        chat(2, &[asked.clone(), answered]),
        chat(3, &[asked]),
    ]);
    let models = run
        .llm_calls(&run.traces[0])
        .into_iter()
        .map(|call| call.model.unwrap());
    assert_eq!(Vec::from_iter(models), ["answered", "asked"]);
}
