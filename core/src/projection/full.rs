//! The `full` projection: everything an event carries, under `nemo_relay.*`.

use super::attributes::Attributes;
use super::event::Event;
use super::llm::Cost;
use super::native;

pub fn start(event: &Event, out: &mut Attributes) {
    native::identity(event, out);
    out.put("nemo_relay.tool_call_id", event.profile.str("tool_call_id"));
    native::input(event, out);
    out.flatten("nemo_relay.start.metadata.", event.metadata);
}

pub fn end(event: &Event, out: &mut Attributes) {
    native::output(event, out);
    out.flatten("nemo_relay.end.metadata.", event.metadata);
    if event.is("llm")
        && let Some(cost) = Cost::candidates(event.response(), event.data).next()
    {
        out.put("nemo_relay.llm.cost.total", cost.amount);
        out.put("nemo_relay.llm.cost.currency", cost.currency);
    }
}

pub fn tool_mark(out: &mut Attributes) {
    out.put("nemo_relay.scope_type", "tool");
}
