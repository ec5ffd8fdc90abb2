//! Tool calls in the GenAI conventions.

use std::borrow::Cow;

use super::lookup::Names;
use crate::projection::attributes::Attributes;
use crate::projection::event::Event;

const CALL_ID: &str = "gen_ai.tool.call.id";

/// Each fact, and whether the end may correct a default that the start gave for it.
const FACTS: [(Names, bool); 4] = [
    (&["gen_ai.tool.type", "tool_type"], true),
    (&["gen_ai.agent.name", "agent_name"], true),
    (
        &["gen_ai.tool.description", "tool_description", "description"],
        false,
    ),
    (&[CALL_ID, "tool_call_id"], false),
];

/// Which facts the start gave only as correctable defaults.
#[derive(Clone, Copy, Default)]
pub struct Defaults([bool; FACTS.len()]);

struct Fact<'a> {
    value: &'a str,
    is_default: bool,
}

/// A tool's data is its arguments, so no fact is sought there.
fn fact<'a>(event: &Event<'a>, names: Names) -> Option<Fact<'a>> {
    let given = |value| Fact {
        value,
        is_default: false,
    };
    if names[0] == CALL_ID
        && let Some(id) = event.profile.get("tool_call_id").as_non_blank()
    {
        return Some(given(id));
    }
    let defaults = event.metadata.get("nemo_relay.tool.execution.defaults");
    let facts = names.iter().flat_map(|name| {
        let in_metadata = event.metadata.get(name).as_non_blank().map(|value| Fact {
            value,
            is_default: defaults.str(name) == Some(value),
        });
        [
            event.profile.get(name).as_non_blank().map(given),
            in_metadata,
        ]
    });
    facts.flatten().min_by_key(|fact| fact.is_default)
}

pub fn name<'a>(event: &Event<'a>) -> &'a str {
    fact(event, &["gen_ai.tool.name"]).map_or(event.name, |fact| fact.value)
}

pub fn start(event: &Event, out: &mut Attributes) -> Defaults {
    out.put("gen_ai.tool.name", name(event));
    out.put("gen_ai.tool.call.arguments", payload(event));
    Defaults(FACTS.map(|(names, is_correctable)| {
        let fact = fact(event, names);
        out.put(names[0], fact.as_ref().map(|fact| fact.value));
        is_correctable && fact.is_some_and(|fact| fact.is_default)
    }))
}

pub fn end(event: &Event, defaults: Defaults, has_failed: bool, out: &mut Attributes) {
    for ((names, _), was_default) in FACTS.into_iter().zip(defaults.0) {
        if let Some(fact) = fact(event, names)
            && (!out.has(names[0]) || (was_default && !fact.is_default))
        {
            out.put(names[0], fact.value);
        }
    }
    if !has_failed {
        out.put("gen_ai.tool.call.result", payload(event));
    }
}

fn payload<'a>(event: &Event<'a>) -> Option<Cow<'a, str>> {
    event.arena.unwrap_string(event.data).non_null().text()
}
