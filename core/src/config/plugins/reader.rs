//! Walks a `plugins.toml` from the document down to its destinations.

use std::collections::{HashMap, HashSet};
use std::path;

use serde_json::{Map, Value, json};

use crate::config::address::Host;
use crate::config::report::{Problem, Report, Step, field_name, nearest};
use crate::config::schema::{COMPONENT_KIND, COMPONENT_VERSION, DOCUMENT_VERSION};
use crate::config::{
    OpenTelemetryConfig, OpenTelemetryType, OptionSet, TraceDestination, rules, shape,
};

pub(super) const SECTION: &str = "opentelemetry";
const HOSTS: &str = "insecure_http_hosts";
const LISTS: [(&str, OptionSet); 3] = [
    ("file_sinks", OptionSet::FileSink),
    ("traces", OptionSet::Endpoint),
    ("endpoints", OptionSet::Endpoint),
];

type Table = Map<String, Value>;

#[derive(Default)]
pub(super) struct Found {
    pub destinations: Vec<OpenTelemetryConfig>,
    pub inactive: Option<Problem>,
    pub not_ours: Vec<String>,
    /// A file with no `[[components]]` is spansink's alone, and needs no `enabled = true`.
    stands_alone: bool,
    insecure_http_hosts: HashMap<Host, String>,
}

pub(super) fn read(document: &Value, report: &mut Report) -> Found {
    let mut found = Found::default();
    let Some(document) = table(document, report) else {
        return found;
    };
    check_version(document, DOCUMENT_VERSION, report);
    found.sort_others(document, &["version", "components"], report);
    report.at("components", |report| match document.get("components") {
        Some(Value::Array(components)) => found.components(components, report),
        Some(Value::Object(component)) => {
            found.stands_alone = true;
            found.component(component, report);
        }
        Some(_) => report.add("must be a list of tables"),
        None => {}
    });
    if found.destinations.is_empty() && found.inactive.is_none() && report.problems.is_empty() {
        found.inactive = Some(Problem {
            path: Vec::new(),
            message: "no destination is enabled: there is no entry in file_sinks or traces under components.config.opentelemetry".into(),
            suggestion: None,
        });
    }
    found
}

impl Found {
    fn components(&mut self, components: &[Value], report: &mut Report) {
        let mut kinds = HashSet::new();
        for (index, component) in components.iter().enumerate() {
            report.at(index, |report| {
                let Some(table) = table(component, report) else { return };
                match component["kind"].as_str() {
                    None => report.refuse("kind", "is required, as a string"),
                    Some(kind) if !kinds.insert(kind) => report.refuse("kind", format!("repeats {kind:?}")),
                    Some(COMPONENT_KIND) => self.component(table, report),
                    Some(kind) if is_slip(kind, COMPONENT_KIND) => report.at("kind", |report| {
                        report.suggest(format!("is {kind:?}"), Some(format!("{COMPONENT_KIND:?}")));
                    }),
                    // TOML gives entries pasted at the end of a file to its last component.
                    Some(kind) if LISTS.iter().any(|(list, _)| !component["config"][SECTION][list].is_null()) => {
                        let message = format!("lies in the {kind:?} component; it belongs directly below the {COMPONENT_KIND:?} one");
                        report.at("config", |report| report.refuse(SECTION, message));
                    }
                    Some(kind) => self.not_ours.push(format!("component {kind:?}")),
                }
            });
        }
    }

    fn component(&mut self, component: &Table, report: &mut Report) {
        if !self.is_enabled(component, true, report) {
            return;
        }
        self.sort_others(component, &["kind", "enabled", "config"], report);
        if let Some(config) = component.get("config") {
            report.at("config", |report| {
                table(config, report).map(|config| self.config(config, report))
            });
        }
    }

    fn config(&mut self, config: &Table, report: &mut Report) {
        check_version(config, COMPONENT_VERSION, report);
        if config.contains_key("openinference") {
            report.refuse(
                "openinference",
                "is an older layout; give a destination type = \"openinference\"",
            );
        }
        self.sort_others(config, &["version", HOSTS, SECTION], report);
        if let Some(hosts) = config.get(HOSTS) {
            let schema = &OptionSet::Endpoint.schema()["properties"][HOSTS];
            let hosts = report.at(HOSTS, |report| shape::conform(hosts, schema, report));
            let hosts: Vec<String> = hosts
                .and_then(|hosts| serde_json::from_value(hosts).ok())
                .unwrap_or_default();
            rules::check_hosts(&hosts, report);
            let hosts = hosts
                .into_iter()
                .filter_map(|host| Some((Host::parse(&host)?, host)));
            self.insecure_http_hosts = hosts.collect();
        }
        if let Some(section) = config.get(SECTION) {
            report.at(SECTION, |report| {
                table(section, report).map(|section| self.section(section, report))
            });
        }
    }

    fn section(&mut self, section: &Table, report: &mut Report) {
        const KEYS: [&str; 6] = [
            "enabled",
            "file_sinks",
            "traces",
            "endpoints",
            "logs",
            "metrics",
        ];
        self.is_enabled(section, self.stands_alone, report);
        for key in section.keys() {
            if key == "logs" || key == "metrics" {
                self.not_ours.push(key.clone());
            } else if LISTS
                .iter()
                .any(|(_, set)| set.schema()["properties"].get(key).is_some())
            {
                report.refuse(key, "belongs in an entry of file_sinks or traces");
            } else if !KEYS.contains(&&**key) {
                let suggestion = nearest(key, KEYS).map(String::from);
                report.at(&**key, |report| {
                    report.suggest("is not an option", suggestion)
                });
            }
        }
        let mut claims = Claims::default();
        for (list, set) in LISTS {
            report.at(list, |report| match section.get(list) {
                Some(Value::Array(entries)) => {
                    for (index, entry) in entries.iter().enumerate() {
                        let place = format!("{list}[{index}]");
                        report.at(index, |report| {
                            self.destination(entry, set, place, &mut claims, report)
                        });
                    }
                }
                Some(_) => {
                    report.add("must be a list of tables, each under a heading in double brackets")
                }
                None => {}
            });
        }
        if section.contains_key("traces") && section.contains_key("endpoints") {
            report.refuse("endpoints", "is another spelling of traces; use only one");
        }
    }

    fn destination(
        &mut self,
        entry: &Value,
        set: OptionSet,
        place: String,
        claims: &mut Claims,
        report: &mut Report,
    ) {
        let mut config = shape::destination(entry, set, report);
        if let TraceDestination::Otlp(otlp) = &mut config.destination {
            if entry.get("type").is_none() {
                report.refuse("type", "is required on an endpoint");
            }
            // Only the endpoint's own host is kept, so that a long list is not copied many times.
            let host = otlp.url().ok().and_then(|url| Host::parse(url.host()?));
            let listed = host.and_then(|host| self.insecure_http_hosts.get(&host));
            otlp.insecure_http_hosts.extend(listed.cloned());
        }
        rules::check(&config, report);
        claims.add(&config, &place, report);
        config.place = Some(place);
        self.destinations.push(config);
    }

    fn is_enabled(&mut self, table: &Table, default: bool, report: &mut Report) -> bool {
        report.at("enabled", |report| {
            let message = match table.get("enabled") {
                Some(Value::Bool(false)) => "is false, so no destination is active",
                None if !default => "is left out, so no destination is active; set enabled = true",
                Some(value) => {
                    shape::conform(value, &json!({ "type": "boolean" }), report);
                    return true;
                }
                None => return true,
            };
            self.inactive = Some(Problem {
                path: report.path().into(),
                message: message.into(),
                suggestion: None,
            });
            false
        })
    }

    /// Lists the keys besides `ours` as not ours, unless one looks like a slip for one of ours.
    fn sort_others(&mut self, table: &Table, ours: &[&str], report: &mut Report) {
        for key in table.keys().filter(|key| !ours.contains(&key.as_str())) {
            match ours.iter().find(|name| is_slip(key, name)) {
                Some(name) => report.at(&**key, |report| {
                    report.suggest("is not an option", Some(name.to_string()))
                }),
                None if key == SECTION || LISTS.iter().any(|(list, _)| key == list) => {
                    report.refuse(
                        key,
                        "is misplaced: destinations belong under components.config.opentelemetry",
                    );
                }
                None => self.not_ours.push(field_name(&[Step::from(&**key)])),
            }
        }
    }
}

/// The files and collectors that earlier entries named. Opening compares files by identity too.
#[derive(Default)]
struct Claims {
    files: HashMap<path::PathBuf, String>,
    collectors: HashMap<http::Uri, (String, OpenTelemetryType)>,
}

impl Claims {
    fn add(&mut self, config: &OpenTelemetryConfig, place: &str, report: &mut Report) {
        match &config.destination {
            TraceDestination::File(file) => {
                let Some(name) = &file.path else { return };
                let Ok(path) = path::absolute(file.output_directory.join(name)) else {
                    return;
                };
                let first = self
                    .files
                    .entry(path.clone())
                    .or_insert_with(|| place.into());
                if first != place {
                    report.refuse("filename", format!("names the same file as {first}, {path:?}; leave it out to get a unique name"));
                }
            }
            TraceDestination::Otlp(otlp) => {
                let Ok(url) = otlp.url() else { return };
                let convention = config.projection.r#type;
                let (first, theirs) = self
                    .collectors
                    .entry(url)
                    .or_insert_with(|| (place.into(), convention));
                if *theirs != convention {
                    report.refuse("endpoint", format!("is also that of {first}, whose type differs: the collector would get conflicting spans with the same ids"));
                }
            }
        }
    }
}

fn table<'value>(value: &'value Value, report: &mut Report) -> Option<&'value Table> {
    if !value.is_object() {
        report.add("must be a table");
    }
    value.as_object()
}

fn check_version(table: &Table, version: u64, report: &mut Report) {
    if table.get("version").is_some_and(|given| *given != version) {
        report.refuse("version", format!("must be the number {version}"));
    }
}

/// Stricter than a suggestion needs to be, since `word` may well be someone else's name.
fn is_slip(word: &str, name: &str) -> bool {
    nearest(word, [name]).is_some() && strsim::osa_distance(name, &word.to_lowercase()) <= 2
}
