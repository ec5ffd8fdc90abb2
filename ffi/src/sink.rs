//! Writing to a sink, and ending it.

use std::ffi::{c_char, c_void};

use spansink::{Error, ErrorKind, Export, Request, Sink};

use crate::error::{Outcome, guard, guard_quietly, spansink_error};
use crate::pointer::{bytes, give, output, required, take, text};

/// Opened destinations, each of which gets every span.
///
/// A process that exits normally flushes its sinks. A forked child may use an inherited sink, and
/// then writes files of its own beside its parent's.
pub struct spansink_sink(pub(crate) Sink);

/// Queues the spans of one OTLP `ExportTraceServiceRequest`, given as protobuf or as OTLP/JSON.
/// It waits while the queue is full.
///
/// SPANSINK_ERROR_INPUT means that nothing was queued. SPANSINK_ERROR_LOST means that a span was
/// refused, say for its ids, and the others were queued.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_write(
    sink: Option<&spansink_sink>,
    request: *const c_void,
    length: usize,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        let request = Request::from_bytes(unsafe { bytes(request, length, "request") }?)?;
        let refusal = |error: Error| match error.kind() {
            ErrorKind::Input => Error::new(ErrorKind::Lost, error.to_string()),
            _ => error,
        };
        Ok(sink.write_request(request).map_err(refusal)?)
    })
}

/// Like spansink_write, but returns once the spans are durable, and fails if any was lost meanwhile.
/// Threads that export at once share one sync.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_export(
    sink: Option<&spansink_sink>,
    request: *const c_void,
    length: usize,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        let request = Request::from_bytes(unsafe { bytes(request, length, "request") }?)?;
        if sink.is_closed() {
            // Says "closed", where the flush would say "lost".
            return Ok(sink.write_request(request)?);
        }
        Ok(sink.export(request).wait()?)
    })
}

/// Begins an export whose spans the Go binding then hands to spansink_write, in several parts.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_start_export_for_go(
    sink: Option<&spansink_sink>,
    export: *mut *mut Export,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        unsafe { output(export, "export") }?.write(give(sink.start_export()));
        Ok(())
    })
}

/// Frees such an export, and answers for it as spansink_export does.
///
/// cbindgen:ignore
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_finish_export_for_go(export: *mut Export) -> *mut spansink_error {
    // SAFETY: the function above gave the handle, and the caller gives it up.
    let export = unsafe { take(export) };
    guard(|| Ok(required(export, "export")?.finish().wait()?))
}

/// Takes one NeMo Relay (ATOF) event as JSON. Each destination gets its own projection of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_emit(
    sink: Option<&spansink_sink>,
    event_json: *const c_void,
    length: usize,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        Ok(sink.emit(unsafe { bytes(event_json, length, "event_json") }?)?)
    })
}

/// Counts spans that the caller had to give up as lost, so that stats, flush and close report them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_count_lost(
    sink: Option<&spansink_sink>,
    spans: u32,
    cause: *const c_char,
) -> *mut spansink_error {
    with_sink(sink, |sink| {
        // SAFETY: the header's rules for pointers.
        let cause = Error::new(ErrorKind::Input, unsafe { text(cause, "cause") }?);
        (0..spans).for_each(|_| sink.count_lost(&cause));
        Ok(())
    })
}

/// Waits until every span queued so far is durable. Fails if any was lost since the last flush.
#[unsafe(no_mangle)]
pub extern "C" fn spansink_flush(sink: Option<&spansink_sink>) -> *mut spansink_error {
    with_sink(sink, |sink| Ok(sink.flush()?))
}

/// Like spansink_flush, but fails if any span was ever lost. It is for one of several users of a
/// sink to end with, since the sink stays open.
#[unsafe(no_mangle)]
pub extern "C" fn spansink_final_flush(sink: Option<&spansink_sink>) -> *mut spansink_error {
    with_sink(sink, |sink| Ok(sink.start_final_flush().wait()?))
}

/// Flushes and releases the destinations. Fails if any span was ever lost, each time it is called.
///
/// The handle stays valid until spansink_free: stats and paths still work, and writing fails.
#[unsafe(no_mangle)]
pub extern "C" fn spansink_close(sink: Option<&spansink_sink>) -> *mut spansink_error {
    with_sink(sink, |sink| Ok(sink.shutdown()?))
}

/// Frees a sink. One still open is closed first, and any loss goes to standard error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spansink_free(sink: *mut spansink_sink) {
    // SAFETY: an open function gave the handle, and the caller gives it up.
    guard_quietly(|| drop(unsafe { take(sink) }));
}

pub(crate) fn with_sink(
    sink: Option<&spansink_sink>,
    work: impl FnOnce(&Sink) -> Outcome,
) -> *mut spansink_error {
    guard(|| work(&required(sink, "sink")?.0))
}
