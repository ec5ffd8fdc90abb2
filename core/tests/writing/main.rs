//! Writing trace files, checked with decoders that are not ours.

mod acceptance;
mod batching;
mod confinement;
mod decode;
mod encoding;
mod exporter;
mod losses;
mod processes;
mod repair;
mod support;
