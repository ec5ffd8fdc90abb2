//! OTLP/JSON's messages.

use super::member::Member;
use super::tokens::{Step, Stop, Tokens};
use super::{Departure, MAX_LEVELS, flatten_at};
use crate::otlp::{
    AnyValue, ArrayValue, EntityRef, Event, InstrumentationScope, KeyValue, KeyValueList, Link,
    Resource, ResourceSpans, ScopeSpans, Span, SpanKind, Status, StatusCode, Value,
};

const USUAL_IN_SPAN: [Member; 10] = [
    Member::TraceId,
    Member::SpanId,
    Member::ParentSpanId,
    Member::Flags,
    Member::Name,
    Member::Kind,
    Member::StartTimeUnixNano,
    Member::EndTimeUnixNano,
    Member::Attributes,
    Member::Status,
];

pub fn resource_spans(json: &mut Tokens, group: &mut ResourceSpans, member: Member) -> Step {
    match member {
        Member::Resource => group.resource = json.object(resource)?,
        Member::ScopeSpans => {
            json.list_into(&mut group.scope_spans, |json| json.object(scope_spans))?
        }
        Member::SchemaUrl => group.schema_url = json.string()?,
        _ => json.skip()?,
    }
    Ok(())
}

fn resource(json: &mut Tokens, resource: &mut Resource, member: Member) -> Step {
    match member {
        Member::Attributes => resource.attributes = attributes(json, 0)?,
        Member::DroppedAttributesCount => resource.dropped_attributes_count = json.count()?,
        Member::EntityRefs => resource.entity_refs = json.list(|json| json.object(entity))?,
        _ => json.skip()?,
    }
    Ok(())
}

fn entity(json: &mut Tokens, entity: &mut EntityRef, member: Member) -> Step {
    let strings = |json: &mut Tokens| json.list(|json| json.string().map(Some));
    match member {
        Member::SchemaUrl => entity.schema_url = json.string()?,
        Member::Type => entity.r#type = json.string()?,
        Member::IdKeys => entity.id_keys = strings(json)?,
        Member::DescriptionKeys => entity.description_keys = strings(json)?,
        _ => json.skip()?,
    }
    Ok(())
}

fn scope_spans(json: &mut Tokens, group: &mut ScopeSpans, member: Member) -> Step {
    match member {
        Member::Scope => group.scope = json.object(scope)?,
        Member::Spans => {
            json.list_into(&mut group.spans, |json| json.object_of(USUAL_IN_SPAN, span))?
        }
        Member::SchemaUrl => group.schema_url = json.string()?,
        _ => json.skip()?,
    }
    Ok(())
}

fn scope(json: &mut Tokens, scope: &mut InstrumentationScope, member: Member) -> Step {
    match member {
        Member::Name => scope.name = json.string()?,
        Member::Version => scope.version = json.string()?,
        Member::Attributes => scope.attributes = attributes(json, 0)?,
        Member::DroppedAttributesCount => scope.dropped_attributes_count = json.count()?,
        _ => json.skip()?,
    }
    Ok(())
}

fn span(json: &mut Tokens, span: &mut Span, member: Member) -> Step {
    let kind = |name: &str| SpanKind::from_str_name(name).map(Into::into);
    match member {
        Member::TraceId => span.trace_id = json.id::<16>()?,
        Member::SpanId => span.span_id = json.id::<8>()?,
        Member::ParentSpanId => span.parent_span_id = json.id::<8>()?,
        Member::TraceState => span.trace_state = json.string()?,
        Member::Flags => span.flags = json.count()?,
        Member::Name => span.name = json.string()?,
        Member::Kind => span.kind = json.enumeration(kind)?,
        Member::StartTimeUnixNano => span.start_time_unix_nano = json.time()?,
        Member::EndTimeUnixNano => span.end_time_unix_nano = json.time()?,
        Member::Attributes => span.attributes = attributes(json, 0)?,
        Member::Events => span.events = json.list(|json| json.object(event))?,
        Member::Links => span.links = json.list(|json| json.object(link))?,
        Member::Status => span.status = json.object(status)?,
        Member::DroppedAttributesCount => span.dropped_attributes_count = json.count()?,
        Member::DroppedEventsCount => span.dropped_events_count = json.count()?,
        Member::DroppedLinksCount => span.dropped_links_count = json.count()?,
        _ => json.skip()?,
    }
    Ok(())
}

fn event(json: &mut Tokens, event: &mut Event, member: Member) -> Step {
    match member {
        Member::TimeUnixNano => event.time_unix_nano = json.time()?,
        Member::Name => event.name = json.string()?,
        Member::Attributes => event.attributes = attributes(json, 0)?,
        Member::DroppedAttributesCount => event.dropped_attributes_count = json.count()?,
        _ => json.skip()?,
    }
    Ok(())
}

fn link(json: &mut Tokens, link: &mut Link, member: Member) -> Step {
    match member {
        Member::TraceId => link.trace_id = json.id::<16>()?,
        Member::SpanId => link.span_id = json.id::<8>()?,
        Member::TraceState => link.trace_state = json.string()?,
        Member::Flags => link.flags = json.count()?,
        Member::Attributes => link.attributes = attributes(json, 0)?,
        Member::DroppedAttributesCount => link.dropped_attributes_count = json.count()?,
        _ => json.skip()?,
    }
    Ok(())
}

fn status(json: &mut Tokens, status: &mut Status, member: Member) -> Step {
    let code = |name: &str| StatusCode::from_str_name(name).map(Into::into);
    match member {
        Member::Message => status.message = json.string()?,
        Member::Code => status.code = json.enumeration(code)?,
        _ => json.skip()?,
    }
    Ok(())
}

/// `level` counts the arrays and maps around the values.
fn attributes(json: &mut Tokens, level: usize) -> Step<Vec<KeyValue>> {
    json.list(|json| {
        json.object_of(
            [Member::Key, Member::Value],
            |json, attribute: &mut KeyValue, member| {
                match member {
                    Member::Key => attribute.key = json.string()?,
                    Member::Value => attribute.value = value(json, level)?,
                    Member::KeyStrindex if json.count()? != 0 => {
                        json.departures.insert(Departure::StringIndex)
                    }
                    Member::KeyStrindex => {}
                    _ => json.skip()?,
                }
                Ok(())
            },
        )
    })
}

fn value(json: &mut Tokens, level: usize) -> Step<Option<AnyValue>> {
    let usual = [
        Member::StringValue,
        Member::IntValue,
        Member::DoubleValue,
        Member::BoolValue,
    ];
    json.object_of(usual, |json, any: &mut AnyValue, member| {
        let value = match member {
            Member::StringValue
            | Member::BoolValue
            | Member::IntValue
            | Member::DoubleValue
            | Member::BytesValue => json.scalar(member)?,
            Member::ArrayValue | Member::KvlistValue => nested(json, member, level + 1)?,
            Member::StringValueStrindex => {
                json.departures.insert(Departure::StringIndex);
                return json.skip();
            }
            _ => return json.skip(),
        };
        if value.is_some() {
            any.value = value;
            flatten_at(level, any);
        }
        Ok(())
    })
}

fn nested(json: &mut Tokens, member: Member, level: usize) -> Step<Option<Value>> {
    if level > MAX_LEVELS {
        return Err(Stop::TooDeep);
    }
    if member == Member::KvlistValue {
        let values = values(json, |json| attributes(json, level))?;
        return Ok(values.map(|values| Value::KvlistValue(KeyValueList { values })));
    }
    // A `null` item stays as an empty value, so that later items keep their positions.
    let item = |json: &mut Tokens| {
        let item = value(json, level)?;
        if item.is_none() {
            json.departures.insert(Departure::MistypedValue);
        }
        Ok(Some(item.unwrap_or_default()))
    };
    let values = values(json, |json| json.list(item))?;
    Ok(values.map(|values| Value::ArrayValue(ArrayValue { values })))
}

fn values<T>(
    json: &mut Tokens,
    read: impl Fn(&mut Tokens) -> Step<Vec<T>>,
) -> Step<Option<Vec<T>>> {
    json.object(|json, values, member| match member {
        Member::Values => read(json).map(|read| *values = read),
        _ => json.skip(),
    })
}
