//! Collects everything that is wrong with a configuration, each problem with its place.

use std::collections::HashSet;
use std::fmt::Write;

use super::OptionSet;
use crate::{Error, ErrorKind, Result};

/// How a caller writes option names. Values and users' own keys are never respelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// `output_directory`, as in TOML.
    SnakeCase,
    /// `outputDirectory`.
    CamelCase,
    /// `OutputDirectory` and `TLS`; `Timeout` too, since Go's durations carry their unit.
    GoField,
}

impl Spelling {
    /// `option`, which is in snake case, in this spelling.
    pub(super) fn of(self, option: &str) -> String {
        let spell = |(index, word): (usize, &str)| match (self, word) {
            (Self::CamelCase, _) if index == 0 => word.into(),
            (Self::GoField, "millis") => String::new(),
            (Self::GoField, "http" | "tls" | "ttl") => word.to_ascii_uppercase(),
            _ => word[..1].to_ascii_uppercase() + &word[1..],
        };
        match self {
            Self::SnakeCase => option.into(),
            _ => option.split('_').enumerate().map(spell).collect(),
        }
    }
}

/// One step from a table or list to something in it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl From<usize> for Step {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// A path as users write it: `file_sinks[0].format`.
pub(super) fn field_name(path: &[Step]) -> String {
    let is_bare = |key: &str| !key.contains('.') && super::rules::is_dotted_name(key);
    let mut name = String::new();
    for step in path {
        let dot = if name.is_empty() { "" } else { "." };
        let _ = match step {
            Step::Index(index) => write!(name, "[{index}]"),
            Step::Key(key) if is_bare(key) => write!(name, "{dot}{key}"),
            Step::Key(key) => write!(name, "{dot}{key:?}"),
        };
    }
    name
}

pub(super) struct Problem {
    pub path: Vec<Step>,
    /// The rest of a sentence that begins with the field's name.
    pub message: String,
    pub suggestion: Option<String>,
}

pub(super) fn sentence(field: &str, message: &str, suggestion: Option<&str>) -> String {
    let hint = suggestion.map(|suggestion| format!("; did you mean {suggestion}?"));
    let sentence = format!("{field} {message}{}", hint.unwrap_or_default());
    sentence.trim_start().into()
}

const DOES_NOT_APPLY: &str = "does not apply to ";

pub(super) struct Report {
    pub spelling: Spelling,
    pub problems: Vec<Problem>,
    path: Vec<Step>,
    faulty: HashSet<Vec<Step>>,
}

impl Report {
    pub fn new(spelling: Spelling) -> Self {
        Self {
            spelling,
            problems: Vec::new(),
            path: Vec::new(),
            faulty: HashSet::new(),
        }
    }

    /// Runs `check` with problems placed one step further in.
    pub fn at<T>(&mut self, step: impl Into<Step>, check: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(step.into());
        let result = check(self);
        self.path.pop();
        result
    }

    /// The same, for an option given by its snake-case name.
    pub fn at_option<T>(&mut self, option: &str, check: impl FnOnce(&mut Self) -> T) -> T {
        self.at(&*self.spelling.of(option), check)
    }

    pub fn path(&self) -> &[Step] {
        &self.path
    }

    /// Adds a problem here, unless this value or one around it is already known to be wrong.
    pub fn suggest(&mut self, message: impl Into<String>, suggestion: Option<String>) {
        if (1..=self.path.len()).any(|depth| self.faulty.contains(&self.path[..depth])) {
            return;
        }
        self.faulty.insert(self.path.clone());
        self.problems.push(Problem {
            path: self.path.clone(),
            message: message.into(),
            suggestion,
        });
    }

    pub fn add(&mut self, message: impl Into<String>) {
        self.suggest(message, None);
    }

    pub fn refuse(&mut self, option: &str, message: impl Into<String>) {
        self.at_option(option, |report| report.add(message));
    }

    pub fn inapplicable(&mut self, option: &str, set: OptionSet) {
        self.refuse(option, format!("{DOES_NOT_APPLY}{}", set.noun()));
    }

    /// One error for all problems. Neighbours that do not apply share a sentence.
    pub fn into_result(mut self) -> Result<()> {
        if self.problems.is_empty() {
            return Ok(());
        }
        let applies = |problem: &Problem| !problem.message.starts_with(DOES_NOT_APPLY);
        self.problems.sort_by_key(applies);
        let groups = self
            .problems
            .chunk_by(|one, next| !applies(one) && one.message == next.message);
        let sentences = groups.map(|group| {
            let fields = Vec::from_iter(group.iter().map(|problem| field_name(&problem.path)));
            let message = match group {
                [problem] => problem.message.clone(),
                _ => group[0].message.replacen("does", "do", 1),
            };
            sentence(&fields.join(", "), &message, group[0].suggestion.as_deref())
        });
        let message = Vec::from_iter(sentences).join("\n");
        Err(Error::new(ErrorKind::Config, message))
    }
}

/// The candidate that `word` was most likely meant to be, if any is close.
pub(super) fn nearest<S: AsRef<str>>(
    word: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Option<S> {
    const LONGEST_WORD: usize = 64;
    if word.len() > LONGEST_WORD {
        return None;
    }
    let letters = |text: &str| text.to_lowercase().replace(['_', '-', ' '], "");
    let word = letters(word);
    let scored = candidates.into_iter().map(|candidate| {
        let name = letters(candidate.as_ref());
        let is_part = word.len() >= 3 && (name.contains(&word) || word.starts_with(&name));
        let likeness = strsim::normalized_damerau_levenshtein(&word, &name);
        (likeness + if is_part { 0.5 } else { 0.0 }, candidate)
    });
    let best = scored.max_by(|one, other| one.0.total_cmp(&other.0));
    best.filter(|(score, _)| *score >= 0.65)
        .map(|(_, candidate)| candidate)
}
