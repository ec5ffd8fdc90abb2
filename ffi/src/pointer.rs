//! Every conversion between C's pointers and Rust's values.
//!
//! Handles need none: they arrive as `Option<&T>`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::mem::MaybeUninit;
use std::{ptr, slice};

use crate::error::{Failure, Outcome};

/// Refuses NULL by the argument's name.
pub(crate) fn required<T>(argument: Option<T>, name: &str) -> Outcome<T> {
    argument.ok_or_else(|| Failure::argument(name, "is NULL"))
}

/// `pointer` must be NULL or writable.
pub(crate) unsafe fn output<'a, T>(pointer: *mut T, name: &str) -> Outcome<&'a mut MaybeUninit<T>> {
    // SAFETY: the caller's promise. What it points to need not be initialised.
    required(unsafe { pointer.cast::<MaybeUninit<T>>().as_mut() }, name)
}

/// `pointer` must be NULL or end with a NUL.
pub(crate) unsafe fn optional_text<'a>(
    pointer: *const c_char,
    name: &str,
) -> Outcome<Option<&'a str>> {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    let text = text.map(CStr::to_str).transpose();
    text.map_err(|cause| Failure::argument(name, &format!("is not UTF-8: {cause}")))
}

/// As [`optional_text`].
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Outcome<&'a str> {
    // SAFETY: the caller's promise.
    required(unsafe { optional_text(pointer, name) }?, name)
}

/// `pointer` must be NULL or point to `length` bytes.
pub(crate) unsafe fn bytes<'a>(
    pointer: *const c_void,
    length: usize,
    name: &str,
) -> Outcome<&'a [u8]> {
    required((!pointer.is_null()).then_some(()), name)?;
    if isize::try_from(length).is_err() {
        return Err(Failure::argument("length", "is negative or too large"));
    }
    // SAFETY: the caller's promise, and the checks above.
    Ok(unsafe { slice::from_raw_parts(pointer.cast(), length) })
}

/// Hands a value over to C.
pub(crate) fn give<T>(value: T) -> *mut T {
    Box::into_raw(Box::new(value))
}

/// `pointer` must be NULL or come from [`give`], and is not used again.
pub(crate) unsafe fn take<T>(pointer: *mut T) -> Option<Box<T>> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { Box::from_raw(pointer) })
}

/// Hands a list over to C, as its first item and its length. An empty one is NULL, since Go ends
/// the program when it finds a small address such as Rust's own for that.
pub(crate) fn give_list<T>(
    items: impl IntoIterator<Item = T>,
    first: &mut MaybeUninit<*mut T>,
    count: &mut MaybeUninit<usize>,
) {
    let list = Box::<[T]>::from_iter(items);
    count.write(list.len());
    first.write(match list.is_empty() {
        true => ptr::null_mut(),
        false => Box::into_raw(list).cast(),
    });
}

/// `first` must be NULL or come from [`give_list`] with `count`, and is not used again.
pub(crate) unsafe fn take_list<T>(first: *mut T, count: usize) -> Box<[T]> {
    if first.is_null() {
        return Box::default();
    }
    // SAFETY: the caller's promise.
    unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(first, count)) }
}

/// Hands text over to C. A NUL within it becomes U+FFFD.
pub(crate) fn give_text(text: impl Into<Vec<u8>>) -> *mut c_char {
    let text = CString::new(text).or_else(|error| {
        CString::new(String::from_utf8_lossy(&error.into_vec()).replace('\0', "\u{fffd}"))
    });
    text.unwrap_or_default().into_raw()
}

/// `text` must be NULL or come from [`give_text`], and is not used again.
pub(crate) unsafe fn free_text(text: *const c_char) {
    if !text.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { CString::from_raw(text.cast_mut()) });
    }
}
