//! The `nemo_relay.*` attributes that `full` and `openinference` have in common.

use super::attributes::Attributes;
use super::event::Event;
use super::json::Json;
use super::llm::Cost;
use crate::otlp::SpanKind;

pub fn span_kind(event: &Event) -> SpanKind {
    match event.scope_type() {
        "llm" | "tool" | "retriever" | "embedder" | "reranker" => SpanKind::Client,
        _ => SpanKind::Internal,
    }
}

/// The event's own UUID and its parent's, under `prefix`.
fn uuids(prefix: &str, event: &Event, out: &mut Attributes) {
    out.put_under(prefix, "uuid", event.uuid);
    match event.parent {
        Some(parent) => out.put_under(prefix, "parent_uuid", parent),
        None => out.put_under(prefix, "parent_uuid", ""),
    }
}

pub fn identity(event: &Event, out: &mut Attributes) {
    uuids("nemo_relay.", event, out);
    out.put("nemo_relay.scope_type", event.scope_type());
}

pub fn session(event: &Event, out: &mut Attributes) {
    out.put("session.id", event.metadata.str("session_id"));
    out.put("user.id", event.metadata.str("user_id"));
    out.put("nemo_relay.agent.kind", event.metadata.str("agent_kind"));
    out.put("nemo_relay.session.instance_id", event.propagation_root);
}

pub fn input(event: &Event, out: &mut Attributes) {
    out.put("nemo_relay.handle_attributes", event.flags);
    out.flatten("nemo_relay.start.data.", event.data);
    out.flatten("nemo_relay.start.input.", event.data);
}

pub fn output(event: &Event, out: &mut Attributes) {
    out.flatten("nemo_relay.end.data.", event.data);
    out.flatten("nemo_relay.end.output.", event.data);
    if event.is("tool") {
        let annotation = event.profile.get("tool_result_annotation").non_null();
        out.put("nemo_relay.tool.result.annotation", annotation.text());
    }
    if let Some(response) = event.response_annotation() {
        optimization(response.get("optimization_summary"), out);
    }
}

pub fn mark(event: &Event, out: &mut Attributes) {
    uuids("nemo_relay.mark.", event, out);
    out.put("nemo_relay.mark.category", event.category);
    out.flatten("nemo_relay.mark.data.", event.data);
    out.flatten("nemo_relay.mark.metadata.", event.metadata);
    out.flatten("nemo_relay.mark.category_profile.", event.profile);
    if event.name == "session.start" {
        session(event, out);
    }
}

fn optimization(summary: Json, out: &mut Attributes) {
    const PREFIX: &str = "nemo_relay.llm.optimization.";
    const PROVENANCE: [&str; 2] = ["pricing_source", "pricing_as_of"];
    if !summary.is_object() {
        return;
    }
    out.put_under(PREFIX, "status", summary.str("status"));
    out.put_under(PREFIX, "currency", summary.str("currency"));
    if let Some(saved) = summary.get("estimated_cost_saved").as_f64() {
        out.put_under(PREFIX, "estimated_cost_saved", saved);
        out.put_under(
            PREFIX,
            "estimated_cost_saved_currency",
            summary.str("currency"),
        );
    }
    for name in ["baseline_model", "effective_model"] {
        out.put_under(PREFIX, name, summary.get(name).str("model"));
    }
    let saved = |name| summary.get("tokens_saved").get(name).as_u64();
    out.put_under(PREFIX, "prompt_tokens_saved", saved("prompt_tokens"));
    out.put_under(PREFIX, "total_tokens_saved", saved("total_tokens"));

    let (baseline, actual) = (summary.get("baseline_cost"), summary.get("actual_cost"));
    for (label, details) in [("baseline_", baseline), ("actual_", actual)] {
        let Some(cost) = Cost::annotated(details) else {
            continue;
        };
        let prefix = [PREFIX, label].concat();
        out.put_under(&prefix, "cost", cost.amount);
        out.put_under(&prefix, "cost_currency", cost.currency);
        for name in PROVENANCE {
            out.put_under(&prefix, name, details.str(name));
        }
    }
    for name in PROVENANCE {
        out.put_under(PREFIX, name, baseline.str(name).or(actual.str(name)));
    }
}
