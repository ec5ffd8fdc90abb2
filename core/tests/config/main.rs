//! Options, from builders, JSON and `plugins.toml`.

mod cases;
