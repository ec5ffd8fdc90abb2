//! A span's fields, events and links.

use std::sync::Arc;

use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};
use spansink::otlp::{Event, KeyValue, Link, Origin, Span, Status};

use super::Origins;
use super::value::{Values, if_sensible};

const HAS_IS_REMOTE: u32 = 0x100;
const IS_REMOTE: u32 = 0x200;

type Object<'py> = Bound<'py, PyAny>;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Through the SDK's documented properties.
    Public,
    /// Through the fields that they return.
    Direct,
}

/// The property of this name, or the field behind it.
macro_rules! get {
    ($object:expr, $name:literal) => {
        $object.getattr(intern!($object.py(), $name))?
    };
    ($object:expr, $name:literal, $access:expr) => {
        $object.getattr(match $access {
            Access::Public => intern!($object.py(), $name),
            Access::Direct => intern!($object.py(), concat!("_", $name)),
        })?
    };
}
pub(super) use get;

/// Converts the `attributes`, `events` or `links` of `owner`, and counts those that were dropped.
macro_rules! bounded {
    ($owner:expr, $name:literal, $inner:literal, $access:expr) => {{
        let container = get!($owner, $name, $access);
        let (items, dropped) = match $access {
            Access::Direct => (get!(container, $inner), get!(container, "dropped")),
            Access::Public => {
                let dropped = intern!($owner.py(), concat!("dropped_", $name));
                let dropped = $owner.getattr_opt(dropped)?;
                (
                    container,
                    dropped.unwrap_or($owner.py().None().into_bound($owner.py())),
                )
            }
        };
        (items, whole(&dropped)?.try_into().unwrap_or(u32::MAX))
    }};
}

pub fn convert(
    span: &Object<'_>,
    access: Access,
    origins: &Origins,
) -> PyResult<(Arc<Origin>, Span)> {
    let origin = origins.of(
        &get!(span, "resource", access),
        &get!(span, "instrumentation_scope", access),
    )?;
    let mut converter = Converter {
        access,
        values: Values::default(),
    };
    Ok((origin, converter.span(span)?))
}

struct Converter {
    access: Access,
    values: Values,
}

impl Converter {
    fn span(&mut self, span: &Object<'_>) -> PyResult<Span> {
        let access = self.access;
        let context = Context(get!(span, "context", access), access);
        let parent = Context(get!(span, "parent", access), access);
        let (attributes, dropped_attributes_count) = self.attributes(span)?;
        let (events, dropped_events_count) = bounded!(span, "events", "_dq", access);
        let (links, dropped_links_count) = bounded!(span, "links", "_dq", access);
        Ok(Span {
            trace_id: context.trace_id()?,
            span_id: context.span_id()?,
            trace_state: context.trace_state()?,
            parent_span_id: parent.span_id()?,
            flags: parent.flags()?,
            name: self.values.text(&get!(span, "name", access))?,
            kind: member(&get!(span, "kind", access))?.map_or(0, |kind| kind.saturating_add(1)),
            start_time_unix_nano: whole(&get!(span, "start_time", access))?,
            end_time_unix_nano: whole(&get!(span, "end_time", access))?,
            attributes,
            dropped_attributes_count,
            events: each(&events, |event| self.event(event))?,
            dropped_events_count,
            links: each(&links, |link| self.link(link))?,
            dropped_links_count,
            status: self.status(&get!(span, "status", access))?,
        })
    }

    fn attributes(&mut self, owner: &Object<'_>) -> PyResult<(Vec<KeyValue>, u32)> {
        let (attributes, dropped) = bounded!(owner, "attributes", "_dict", self.access);
        Ok((self.values.pairs(&attributes)?, dropped))
    }

    fn event(&mut self, event: &Object<'_>) -> PyResult<Event> {
        let (attributes, dropped_attributes_count) = self.attributes(event)?;
        Ok(Event {
            time_unix_nano: whole(&get!(event, "timestamp", self.access))?,
            name: self.values.text(&get!(event, "name", self.access))?,
            attributes,
            dropped_attributes_count,
        })
    }

    fn link(&mut self, link: &Object<'_>) -> PyResult<Link> {
        let context = Context(get!(link, "context", self.access), self.access);
        let (attributes, dropped_attributes_count) = self.attributes(link)?;
        Ok(Link {
            trace_id: context.trace_id()?,
            span_id: context.span_id()?,
            flags: context.flags()?,
            attributes,
            dropped_attributes_count,
            ..Link::default()
        })
    }

    fn status(&mut self, status: &Object<'_>) -> PyResult<Option<Status>> {
        if status.is_none() {
            return Ok(None);
        }
        Ok(Some(Status {
            code: member(&get!(status, "status_code", self.access))?.unwrap_or_default(),
            message: self
                .values
                .text(&get!(status, "description", self.access))?,
        }))
    }
}

/// A `SpanContext`, which is a tuple underneath, or `None`.
struct Context<'py>(Object<'py>, Access);

impl<'py> Context<'py> {
    fn trace_id(&self) -> PyResult<Vec<u8>> {
        self.part(0, intern!(self.0.py(), "trace_id"), |id| {
            let id: u128 = id.extract().map_err(|_| not_an_id("trace", 128))?;
            Ok(id.to_be_bytes().into())
        })
    }

    fn span_id(&self) -> PyResult<Vec<u8>> {
        self.part(1, intern!(self.0.py(), "span_id"), |id| {
            let id: u64 = id.extract().map_err(|_| not_an_id("span", 64))?;
            Ok(id.to_be_bytes().into())
        })
    }

    fn flags(&self) -> PyResult<u32> {
        let is_remote = self.part(2, intern!(self.0.py(), "is_remote"), |it| it.is_truthy())?;
        Ok(HAS_IS_REMOTE | if is_remote { IS_REMOTE } else { 0 })
    }

    fn trace_state(&self) -> PyResult<String> {
        self.part(4, intern!(self.0.py(), "trace_state"), |state| {
            let has_entries = match self.1 {
                Access::Direct => get!(state, "_dict").is_truthy()?,
                Access::Public => state.is_truthy()?,
            };
            if !has_entries {
                return Ok(String::new());
            }
            Values::default().text(&state.call_method0("to_header")?)
        })
    }

    fn part<T: Default>(
        &self,
        index: usize,
        name: &Bound<'py, PyString>,
        convert: impl FnOnce(Object<'py>) -> PyResult<T>,
    ) -> PyResult<T> {
        match self {
            Self(context, _) if context.is_none() => Ok(T::default()),
            Self(context, Access::Direct) => convert(context.cast::<PyTuple>()?.get_item(index)?),
            Self(context, Access::Public) => convert(context.getattr(name)?),
        }
    }
}

fn not_an_id(kind: &str, bits: u8) -> PyErr {
    PyValueError::new_err(format!("a {kind} id is not a whole number of {bits} bits"))
}

fn each<T>(
    items: &Object<'_>,
    mut convert: impl FnMut(&Object<'_>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    if !items.is_truthy()? {
        return Ok(Vec::new());
    }
    items.try_iter()?.map(|item| convert(&item?)).collect()
}

/// A time or count. The SDK checks neither: a fraction is rounded down, and nonsense gives 0.
fn whole(number: &Object<'_>) -> PyResult<u64> {
    let rounded = |_| number.extract().map(|number: f64| number as u64);
    Ok(if_sensible(number.py(), number.extract().or_else(rounded))?.unwrap_or_default())
}

/// The number of an enumeration's member.
fn member(member: &Object<'_>) -> PyResult<Option<i32>> {
    let number = member.getattr(intern!(member.py(), "_value_"));
    if_sensible(member.py(), number.and_then(|number| number.extract()))
}
