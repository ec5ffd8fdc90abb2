//! Text between `str` and UTF-8.
//!
//! CPython converts a character at a time, which for a prompt with a few accents in it costs more
//! than all the rest of writing or reading its span. Such text goes through simdutf.

#![allow(unsafe_code)]

use std::borrow::Cow;

use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{ffi, intern};

/// Shorter text gains nothing.
const SHORTEST: usize = 256;
/// Longer text would need too large a buffer on its way to a `str`.
const LONGEST_READ: usize = 4 << 20;
/// Text that is written goes in pieces of this many characters, which stay in the cache.
const PIECE: usize = 16 << 10;

/// The text with U+FFFD in place of each lone surrogate. PyO3's own lossy conversion gives three.
pub fn utf8<'a>(text: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
    let length = text.len()?;
    if length >= SHORTEST
        && text.is_exact_instance_of::<PyString>()
        && !text
            .call_method0(intern!(text.py(), "isascii"))?
            .is_truthy()?
        && let Some(converted) = by_way_of_utf32(text, length)?
    {
        return Ok(converted.into());
    }
    if let Ok(text) = text.to_str() {
        return Ok(text.into());
    }
    // Unlike `utf-16-le`, this codec needs no import, which may fail in a sandbox or at exit.
    let units = text.call_method1("encode", ("utf-16", "surrogatepass"))?;
    let mended = units.call_method1("decode", ("utf-16", "replace"))?;
    Ok(mended.extract::<String>()?.into())
}

/// `None` if there is a surrogate. `text` is exactly a `str`, so `length` is its true length.
fn by_way_of_utf32(text: &Bound<'_, PyString>, length: usize) -> PyResult<Option<String>> {
    let mut wide = Vec::<u32>::with_capacity(length.min(PIECE));
    let mut units = Vec::<u16>::with_capacity(2 * length.min(PIECE));
    let mut bytes = Vec::<u8>::new();
    for start in (0..length).step_by(PIECE) {
        let count = PIECE.min(length - start);
        // SAFETY: the piece is a new reference or null. `wide` has room for its characters, which
        // on success are all written. Each has at most two units, and simdutf counts those, or 0.
        unsafe {
            let piece = ffi::PyUnicode_Substring(text.as_ptr(), start as _, (start + count) as _);
            let piece = Bound::from_owned_ptr_or_err(text.py(), piece)?;
            if ffi::PyUnicode_AsUCS4(piece.as_ptr(), wide.as_mut_ptr(), count as _, 0).is_null() {
                return Err(PyErr::fetch(text.py()));
            }
            // Two steps are faster than one here, and the first finds any surrogate.
            let count = simdutf::convert_utf32_to_utf16(wide.as_ptr(), count, units.as_mut_ptr());
            units.set_len(count);
        }
        if units.is_empty() {
            return Ok(None);
        }
        let size = simdutf::utf8_length_from_utf16(&units);
        if bytes.spare_capacity_mut().len() < size {
            // Later pieces are likely to take about as much.
            let later = (length - start - count).div_ceil(PIECE);
            bytes.reserve_exact(size + later * (size + size / 8));
        }
        // SAFETY: the input is valid, so the output is UTF-8 of the size that there is room for.
        unsafe {
            let end = bytes.spare_capacity_mut().as_mut_ptr().cast();
            let size = simdutf::convert_valid_utf16_to_utf8(units.as_ptr(), units.len(), end);
            bytes.set_len(bytes.len() + size);
        }
    }
    // SAFETY: each piece is whole characters in UTF-8.
    Ok(Some(unsafe { String::from_utf8_unchecked(bytes) }))
}

pub fn python_str<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    if !(SHORTEST..LONGEST_READ).contains(&text.len()) || text.is_ascii() {
        return Ok(PyString::new(py, text).into_any());
    }
    let (source, size) = (text.as_ptr(), text.len());
    let mut buffer = Vec::<u32>::with_capacity(size);
    let (buffer, errors) = (buffer.as_mut_ptr(), std::ptr::null());
    // With the order given, a leading U+FEFF stays part of the text.
    let order = &mut if cfg!(target_endian = "big") { 1 } else { -1 };
    // SAFETY: valid UTF-8 has no fewer bytes than its UTF-16 or UTF-32 has units. CPython reads
    // only those that were written, and returns a new reference or null.
    unsafe {
        // CPython's UTF-16 decoder is the faster, except on characters from U+8000 up.
        let decoded = if is_mostly_east_asian(text) {
            let count = simdutf::convert_valid_utf8_to_utf32(source, size, buffer);
            ffi::PyUnicode_DecodeUTF32(buffer.cast(), (4 * count) as _, errors, order)
        } else {
            let count = simdutf::convert_valid_utf8_to_utf16(source, size, buffer.cast());
            ffi::PyUnicode_DecodeUTF16(buffer.cast(), (2 * count) as _, errors, order)
        };
        Bound::from_owned_ptr_or_err(py, decoded)
    }
}

fn is_mostly_east_asian(text: &str) -> bool {
    simdutf::count_utf8(text.as_bytes()) * 2 < text.len()
}
