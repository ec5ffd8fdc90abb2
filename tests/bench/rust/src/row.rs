//! One line of the table, as `tests/bench/table.py` reads it.

use serde::Serialize;

#[derive(Default, Serialize)]
pub struct Row {
    pub case: String,
    pub unit: &'static str,
    pub ours: f64,
    pub peer_name: &'static str,
    pub peer: Option<f64>,
    pub lower_is_better: bool,
    pub target: Option<f64>,
    pub disk: Option<f64>,
    pub limit: Option<f64>,
}

impl Row {
    pub fn print(&self) {
        println!("{}", serde_json::to_string(self).unwrap());
    }
}
