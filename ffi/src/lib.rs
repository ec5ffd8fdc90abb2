//! The C library: converts values and errors, and leaves all else to the core.
//!
//! The doc comments of exported items become `include/spansink.h`.

// This crate is a language boundary, and its public names are C's. What a caller must uphold is
// stated once, at the top of the header.
#![allow(unsafe_code, non_camel_case_types, clippy::missing_safety_doc)]

mod error;
mod open;
mod pointer;
mod read;
mod sink;
mod stats;

use std::ffi::c_char;

/// The library's version, such as "0.1.0". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn spansink_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
