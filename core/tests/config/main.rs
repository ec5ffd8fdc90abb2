//! Options, from builders, JSON and `plugins.toml`.

mod builders;
mod cases;
mod plugins;
