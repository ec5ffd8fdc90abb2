//! Which spans of a trace are shown, and the lines that join them.

use spansink::read::{Run, Trace};

pub struct Row {
    pub span: usize,
    pub depth: usize,
    pub has_later_sibling: bool,
    pub has_child: bool,
}

/// The spans in walking order; with `errors_only`, those that failed and their ancestors.
pub fn select(run: &Run, trace: &Trace, errors_only: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    // Going backwards: for each depth, whether a span is shown there under the parent to come.
    let mut is_shown = Vec::new();
    for &span in trace.spans.iter().rev() {
        let depth = run.nodes[span].depth;
        is_shown.resize(depth + 2, false);
        let has_child = is_shown.pop() == Some(true);
        if has_child || !errors_only || run.spans[span].is_error() {
            let has_later_sibling = std::mem::replace(&mut is_shown[depth], true);
            rows.push(Row {
                span,
                depth,
                has_later_sibling,
                has_child,
            });
        }
    }
    rows.reverse();
    rows
}

/// Draws the tree's lines for rows that come in order.
pub struct Guides {
    /// Rows below this depth are indented no further, and say their depth instead.
    deepest: usize,
    /// For each level above the current row, whether its line goes on.
    continues: Vec<bool>,
}

impl Guides {
    pub const LEVEL_WIDTH: usize = 3;

    pub fn new(deepest: usize) -> Self {
        Self {
            deepest,
            continues: Vec::new(),
        }
    }

    /// What stands before a row's name, and before the lines of detail under it.
    pub fn next(&mut self, row: &Row) -> (String, String) {
        let line = |continues: &bool| if *continues { "│  " } else { "   " };
        self.continues.truncate(row.depth.saturating_sub(1));
        let mut before_name: String = self.continues.iter().map(line).collect();
        if row.depth > self.deepest {
            before_name += &format!("[{}] ", row.depth);
        } else if row.depth > 0 {
            before_name += if row.has_later_sibling {
                "├─ "
            } else {
                "└─ "
            };
            self.continues.push(row.has_later_sibling);
        }
        let before_details = self
            .continues
            .iter()
            .chain([&row.has_child])
            .map(line)
            .collect();
        (before_name, before_details)
    }
}
