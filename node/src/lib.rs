//! The native half of the Node package. Only the modules in `lib/` call it.

// napi registers nothing in a test build, where all of this would look unused.
#![cfg(not(test))]

mod error;
mod flush;
mod hold;
mod notice;
mod origin;
mod page;
mod read;
mod schema;
mod sink;
mod tag;
mod text;
mod unpack;

/// Unpacking a span makes many small allocations, at which the C library is slower.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
