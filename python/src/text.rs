//! Text between `str` and UTF-8.
//!
//! CPython converts a character at a time, which for a prompt with a few accents in it costs more
//! than all the rest of writing or reading its span. Such text goes through simdutf.

#![allow(unsafe_code)]

use std::borrow::Cow;
use std::ops::Range;

use pyo3::prelude::*;
use pyo3::types::PyString;
use pyo3::{ffi, intern};

/// Shorter text gains nothing, and longer text would need too large a buffer on the way.
const WORTH_A_DETOUR: Range<usize> = 256..4 << 20;

/// The text with U+FFFD in place of each lone surrogate. PyO3's own lossy conversion gives three.
pub fn utf8<'a>(text: &'a Bound<'_, PyString>) -> PyResult<Cow<'a, str>> {
    let length = text.len()?;
    if WORTH_A_DETOUR.contains(&length)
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
    let mut wide = Vec::<u32>::with_capacity(length);
    // SAFETY: the buffer has room for `length` characters, and on success all are written.
    unsafe {
        if ffi::PyUnicode_AsUCS4(text.as_ptr(), wide.as_mut_ptr(), length as _, 0).is_null() {
            return Err(PyErr::fetch(text.py()));
        }
        wide.set_len(length);
    }
    if !simdutf::validate_utf32(&wide) {
        return Ok(None);
    }
    let mut bytes = Vec::with_capacity(simdutf::utf8_length_from_utf32(&wide));
    // SAFETY: the input is valid, so the output is UTF-8 of the length that has been reserved.
    unsafe {
        let size = simdutf::convert_valid_utf32_to_utf8(wide.as_ptr(), length, bytes.as_mut_ptr());
        bytes.set_len(size);
        Ok(Some(String::from_utf8_unchecked(bytes)))
    }
}

pub fn python_str<'py>(py: Python<'py>, text: &str) -> PyResult<Bound<'py, PyAny>> {
    if !WORTH_A_DETOUR.contains(&text.len()) || text.is_ascii() {
        return Ok(PyString::new(py, text).into_any());
    }
    let mut units = Vec::<u16>::with_capacity(text.len());
    // With the order given, a leading U+FEFF stays part of the text.
    let mut little_endian = -1;
    // SAFETY: valid UTF-8 has no fewer bytes than its UTF-16 has units. CPython reads only those
    // that were written, and returns a new reference or null.
    unsafe {
        let count =
            simdutf::convert_valid_utf8_to_utf16le(text.as_ptr(), text.len(), units.as_mut_ptr());
        let (bytes, size) = (units.as_ptr().cast(), (2 * count) as _);
        let decoded = ffi::PyUnicode_DecodeUTF16(bytes, size, std::ptr::null(), &mut little_endian);
        Bound::from_owned_ptr_or_err(py, decoded)
    }
}
