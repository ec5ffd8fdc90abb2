//! One ATOF event, read and checked.

use std::cell::{Cell, OnceCell};

use jiff::Timestamp;
use uuid::Uuid;

use super::json::{Arena, Json};
use super::llm::{Request, Response};
use crate::format::decode::{BOM, past_limit};
use crate::{Error, ErrorKind, MAX_INPUT_BYTES, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Start,
    End,
    Mark,
}

pub struct Event<'a> {
    pub arena: &'a Arena,
    pub kind: Kind,
    pub uuid: Uuid,
    pub parent: Option<Uuid>,
    pub propagation_root: Option<Uuid>,
    /// Nanoseconds since 1970, unless OTLP cannot hold the time.
    pub time: Option<u64>,
    pub name: &'a str,
    pub category: Option<&'a str>,
    pub flags: Json<'a>,
    pub data: Json<'a>,
    pub schema_name: Option<&'a str>,
    pub metadata: Json<'a>,
    pub profile: Json<'a>,
    /// Set when a prefix selects metadata that cannot be an attribute.
    pub has_unpromoted_metadata: Cell<bool>,
    request: OnceCell<Option<Request<'a>>>,
    response: OnceCell<Option<Response<'a>>>,
}

impl<'a> Event<'a> {
    pub fn parse(arena: &'a Arena, text: &'a [u8]) -> Result<Self> {
        if text.len() > MAX_INPUT_BYTES {
            return Err(Error::new(ErrorKind::Input, past_limit("the event")));
        }
        let text = text.strip_prefix(BOM).unwrap_or(text);
        let event = arena.parse(text).map_err(|error| {
            let (cause, byte) = (error.error_type, error.index + 1);
            malformed(format!("is not JSON: {cause} at byte {byte}"))
        })?;
        if !event.is_object() {
            return Err(malformed("is not a JSON object".into()));
        }
        let is_scope = required(event, "kind", "\"scope\" or \"mark\"", |kind| {
            matches!(kind, "scope" | "mark").then_some(kind == "scope")
        })?;
        let kind = if is_scope {
            let kinds = |kind| match kind {
                "start" => Some(Kind::Start),
                "end" => Some(Kind::End),
                _ => None,
            };
            required(event, "scope_category", "\"start\" or \"end\"", kinds)?
        } else {
            Kind::Mark
        };
        let uuid = |text| Uuid::try_parse(text).ok();
        let time = |text: &str| text.parse::<Timestamp>().ok();
        let time = required(event, "timestamp", "an RFC 3339 time with an offset", time)?;
        Ok(Self {
            arena,
            kind,
            uuid: required(event, "uuid", "a UUID", uuid)?,
            parent: optional(event, "parent_uuid", "a UUID", uuid)?,
            propagation_root: optional(event, "propagation_root_uuid", "a UUID", uuid)?,
            time: time.as_nanosecond().try_into().ok(),
            name: required(event, "name", "a string", Some)?,
            category: event.str("category"),
            flags: event.get("attributes").non_null(),
            data: event.get("data").non_null(),
            schema_name: event.get("data_schema").str("name"),
            metadata: event.get("metadata").non_null(),
            profile: event.get("category_profile"),
            has_unpromoted_metadata: Cell::new(false),
            request: OnceCell::new(),
            response: OnceCell::new(),
        })
    }

    pub fn is(&self, category: &str) -> bool {
        self.category == Some(category)
    }

    /// The category of a scope, if it is one that Relay defines.
    pub fn scope_type(&self) -> &'a str {
        match self.category {
            Some(
                known @ ("agent" | "function" | "tool" | "llm" | "retriever" | "embedder"
                | "reranker" | "guardrail" | "evaluator" | "custom"),
            ) => known,
            _ => "unknown",
        }
    }

    pub fn request_annotation(&self) -> Option<Json<'a>> {
        self.profile.get("annotated_request").object()
    }

    pub fn response_annotation(&self) -> Option<Json<'a>> {
        self.profile.get("annotated_response").object()
    }

    /// The annotated request, else the one that a start's data holds.
    pub fn request(&self) -> Option<&Request<'a>> {
        let decode = || match self.request_annotation() {
            Some(annotation) => Some(Request::annotated(self.arena, annotation)),
            None if self.kind == Kind::Start => Request::decode(self.arena, self.name, self.data),
            None => None,
        };
        self.request.get_or_init(decode).as_ref()
    }

    /// The annotated response, else the one that an end's data holds.
    pub fn response(&self) -> Option<&Response<'a>> {
        let decode = || match self.response_annotation() {
            Some(annotation) => Some(Response::annotated(self.arena, annotation, self.data)),
            None if self.kind == Kind::End => Response::decode(self.arena, self.data),
            None => None,
        };
        self.response.get_or_init(decode).as_ref()
    }

    /// The model that this end or start of an `llm` scope names.
    pub fn model(&self) -> Option<&'a str> {
        if !self.is("llm") {
            return None;
        }
        let in_data = self.data.str("model");
        let answered = self.response().and_then(|response| response.model);
        answered
            .or(in_data.filter(|_| self.kind == Kind::End))
            .or(self.profile.str("model_name"))
            .or_else(|| self.request()?.model)
            .or(in_data)
    }
}

fn optional<'a, T>(
    event: Json<'a>,
    name: &str,
    expected: &str,
    read: impl FnOnce(&'a str) -> Option<T>,
) -> Result<Option<T>> {
    let value = event.get(name);
    if value.is_nothing() {
        return Ok(None);
    }
    let wrong = || malformed(format!("has a `{name}` that is not {expected}"));
    value.as_str().and_then(read).map(Some).ok_or_else(wrong)
}

fn required<'a, T>(
    event: Json<'a>,
    name: &str,
    expected: &str,
    read: impl FnOnce(&'a str) -> Option<T>,
) -> Result<T> {
    optional(event, name, expected, read)?.ok_or_else(|| malformed(format!("has no `{name}`")))
}

/// The message never quotes the event, which may hold secrets.
fn malformed(fault: String) -> Error {
    Error::new(ErrorKind::Input, format!("the event {fault}"))
}

/// Fails, as [`Sink::emit`](crate::Sink::emit) would, unless `text` is one of NeMo Relay's events.
pub fn check_event(text: &[u8]) -> Result<()> {
    Event::parse(&Arena::new(), text).map(drop)
}
