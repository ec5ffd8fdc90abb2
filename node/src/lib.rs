//! The native half of the Node package. Only the modules in `lib/` call it.

mod error;
mod flush;
mod hold;
mod origin;
mod page;
mod read;
mod schema;
mod sink;
mod tag;
mod text;
mod unpack;

/// Spans are allocated on JavaScript's thread and freed on the encoder's, which glibc does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
