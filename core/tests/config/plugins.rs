//! `plugins.toml`.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use spansink::{OpenTelemetryConfig, PluginsToml, Sink, Spelling};

use crate::cases::cases;

const SINK: &str = "[[components.config.opentelemetry.file_sinks]]\noutput_directory = 'out'\n";
const TRACE: &str = "[[components.config.opentelemetry.traces]]\nendpoint = 'http://127.0.0.1:0'\n";
const COMPONENT: &str = "[[components]]\nkind = 'observability'\n";
const SECTION: &str = "[components.config.opentelemetry]\nenabled = true\n";

/// Each problem as `LINE: SENTENCE`.
fn problems(text: &str) -> Vec<String> {
    let plugins = PluginsToml::parse(text);
    let all = plugins.problems.iter().chain(&plugins.inactive);
    all.map(|problem| format!("{}: {problem}", problem.line))
        .collect()
}

fn open(text: impl AsRef<[u8]>) -> Result<Sink, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, text).unwrap();
    Sink::from_plugins_toml(&file).map_err(|error| error.to_string())
}

/// JSON's strings and numbers are TOML's too.
fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(inline)).join(", ")),
        Value::Object(table) => {
            let entries = table
                .iter()
                .map(|(key, value)| format!("{} = {}", json!(key), inline(value)));
            format!("{{{}}}", Vec::from_iter(entries).join(", "))
        }
        scalar => scalar.to_string(),
    }
}

fn document(options: &Value) -> (&'static str, String) {
    let is_endpoint =
        options.get("endpoint").is_some() && options.get("output_directory").is_none();
    let list = if is_endpoint { "traces" } else { "file_sinks" };
    (
        list,
        format!("{COMPONENT}{SECTION}{list} = [{}]", inline(options)),
    )
}

#[test]
fn the_shared_cases_hold_in_toml_too() {
    for case in cases("accepted") {
        assert_eq!(problems(&document(&case["options"]).1), [""; 0]);
    }
    for case in cases("refused") {
        let (list, text) = document(&case["options"]);
        let problems = problems(&text);
        assert!(
            problems
                .iter()
                .all(|problem| problem.starts_with(&format!("5: {list}[0]."))),
            "{problems:?}"
        );
        for name in case["names"].as_array().unwrap() {
            assert!(
                problems.concat().contains(name.as_str().unwrap()),
                "{name}: {problems:?}"
            );
        }
        assert!(!problems.concat().contains("hunter2"));
    }
}

#[test]
fn each_mistake_in_the_layout_is_named_with_its_line() {
    let other = "[[components]]\nkind = 'adaptive'\n";
    let config = |line: &str| format!("{COMPONENT}[components.config]\n{line}\n{SECTION}{SINK}");
    for (text, expected) in [
        (String::new(), "1: no destination is enabled"),
        (
            format!("{COMPONENT}{SECTION}"),
            "1: no destination is enabled",
        ),
        (
            format!("{COMPONENT}{SINK}"),
            "3: components[0].config.opentelemetry.enabled is left out",
        ),
        (
            format!("{COMPONENT}enabled = false\n{SECTION}{SINK}oops = 1"),
            "3: components[0].enabled is false",
        ),
        (
            SECTION.replace("true", "false") + SINK,
            "2: components.config.opentelemetry.enabled is false",
        ),
        (
            SECTION.replace("true", "'true'") + SINK,
            "2: components.config.opentelemetry.enabled must be true or false",
        ),
        (
            format!("version = 2\n{SINK}"),
            "1: version must be the number 1",
        ),
        (
            config("version = 3"),
            "4: components[0].config.version must be the number 4",
        ),
        (
            config("openinference = {}"),
            "4: components[0].config.openinference is an older layout",
        ),
        (
            config("insecure_http_hosts = ['a:1']"),
            "4: components[0].config.insecure_http_hosts[0] must be a host name",
        ),
        (
            format!("{COMPONENT}{COMPONENT}"),
            "4: components[1].kind repeats",
        ),
        (
            format!("[[components]]\n{SINK}"),
            "1: components[0].kind is required",
        ),
        (
            format!("{COMPONENT}{SECTION}{SINK}{other}{SINK}"),
            "9: components[1].config.opentelemetry lies in the \"adaptive\" component",
        ),
        (
            format!("{SECTION}service_name = 'a'\n{SINK}"),
            "3: components.config.opentelemetry.service_name belongs in an entry",
        ),
        (
            SINK.replace("file_sinks", "file_sink"),
            "1: components.config.opentelemetry.file_sink is not an option; did you mean file_sinks?",
        ),
        (
            SINK.replace("opentelemetry", "OpenTelemetry"),
            "1: components.config.OpenTelemetry is not an option; did you mean opentelemetry?",
        ),
        (
            SINK.replace("opentelemetry.", ""),
            "1: components.config.file_sinks is misplaced",
        ),
        (
            SINK.replace("[[", "[").replace("]]", "]"),
            "1: components.config.opentelemetry.file_sinks must be a list of tables",
        ),
        (
            COMPONENT.replace("obs", "Obs") + SECTION + SINK,
            r#"2: components[0].kind is "Observability"; did you mean "observability"?"#,
        ),
        (
            format!("{TRACE}type = 'full'\nheaders.team = 'é'"),
            "4: traces[0].headers.team must be one line of printable ASCII",
        ),
        (TRACE.into(), "1: traces[0].type is required"),
        (
            format!(
                "{TRACE}type = 'full'\n{}type = 'full'",
                TRACE.replace("traces", "endpoints")
            ),
            "4: components.config.opentelemetry.endpoints is another spelling",
        ),
        (
            format!("{TRACE}type = 'full'\n{TRACE}type = 'gen_ai'"),
            "5: traces[1].endpoint is also that of traces[0]",
        ),
        (
            format!(
                "{SINK}filename = 'a'\n{}filename = 'a'",
                SINK.replace("out'", "./out/'")
            ),
            "6: file_sinks[1].filename names the same file as file_sinks[0]",
        ),
        (
            format!("{SINK}format = 'Proto'"),
            r#"3: file_sinks[0].format must be "json_lines" or "proto", not "Proto"; did you mean "proto"?"#,
        ),
        (
            format!("{SINK}service_version = 1.0"),
            "3: file_sinks[0].service_version must be a string",
        ),
        (
            format!("{SINK}max_queue_size = nan"),
            "3: file_sinks[0].max_queue_size must be a whole number",
        ),
        (
            format!("{SINK}mark_exclude_names = [\n'a',\n2026-01-01]"),
            "5: file_sinks[0].mark_exclude_names[1] must be a string",
        ),
        (
            format!("{SINK}\"\\u001b[2J\" = 1"),
            r#"3: file_sinks[0]."\u{1b}[2J" is not an option"#,
        ),
        (
            format!("{TRACE}headers.key = Bearer hunter2"),
            "3: invalid TOML",
        ),
    ] {
        let problems = problems(&text);
        assert!(
            problems.len() == 1 && problems[0].starts_with(expected),
            "{problems:?}\n{text}"
        );
        assert!(!problems[0].contains("hunter2"));
    }
}

#[test]
fn the_components_hosts_apply_to_its_endpoints() {
    let text = |host| {
        format!(
            "components.config.insecure_http_hosts = ['{host}']\n{}type = 'full'",
            TRACE.replace("127.0.0.1", "lab.invalid")
        )
    };
    assert_eq!(problems(&text("LAB.invalid")), [""; 0]);
    assert!(problems(&text("other.invalid"))[0].contains("must use https://"));
}

#[test]
fn an_endpoint_that_cannot_open_is_named_by_its_place() {
    let error = open(format!(
        "{TRACE}type = 'full'\nheader_env.key = 'SPANSINK_TEST_UNSET'"
    ))
    .unwrap_err();
    assert!(error.starts_with("traces[0].header_env: "), "{error}");
}

#[test]
fn an_empty_list_is_left_out_when_serialised() {
    let keys = |text: &str| {
        Vec::from_iter(
            PluginsToml::parse(text)
                .to_json()
                .as_object()
                .unwrap()
                .keys()
                .cloned(),
        )
    };
    assert_eq!(keys(SINK), ["enabled", "file_sinks"]);
    assert_eq!(
        keys(&format!("{SECTION}file_sinks = []\n{TRACE}type = 'full'")),
        ["enabled", "traces"]
    );
}

#[test]
fn a_configuration_that_is_too_large_or_not_utf8_is_refused() {
    let padding = " ".repeat(1 << 20);
    assert!(
        open(format!("{SINK}{padding}"))
            .unwrap_err()
            .contains("limit of 1 MiB")
    );
    let error =
        OpenTelemetryConfig::from_json(&format!("{{}}{padding}"), Spelling::SnakeCase).unwrap_err();
    assert!(error.to_string().contains("limit of 1 MiB"));
    assert!(open(b"\xff\xfe[\0").unwrap_err().contains("not UTF-8"));
}

fn any_options() -> impl Strategy<Value = Value> {
    let schemas =
        [spansink::OptionSet::FileSink, spansink::OptionSet::Endpoint].map(|set| set.schema());
    let options = schemas
        .into_iter()
        .flat_map(|schema| schema["properties"].as_object().unwrap().keys().cloned());
    let name = prop::sample::select(Vec::from_iter(
        options.chain(["key", "alias", "certificate"].map(String::from)),
    ));
    let texts = vec![
        "",
        "a",
        "proto",
        "é/..",
        "https://127.0.0.1:0",
        "http://[",
        "https://a?é#",
    ];
    let leaf = prop_oneof![
        prop::sample::select(texts).prop_map(Value::from),
        (-1..3_i64).prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
    ];
    let table = move |values| {
        prop::collection::btree_map(name.clone(), values, 0..4).prop_map(Value::from_iter)
    };
    let inner = table.clone();
    table(
        leaf.prop_recursive(2, 8, 3, move |values| {
            prop_oneof![
                prop::collection::vec(values.clone(), 0..3).prop_map(Value::from),
                inner(values)
            ]
        })
        .boxed(),
    )
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn toml_and_json_agree_on_any_options(mut options in any_options(), is_file: bool) {
        let (key, value) = if is_file { ("output_directory", "out") } else { ("endpoint", "https://127.0.0.1:0") };
        let table = options.as_object_mut().unwrap();
        table.entry(key).or_insert(value.into());
        table.entry("type").or_insert("full".into());
        let from_json = OpenTelemetryConfig::from_json(&options.to_string(), Spelling::SnakeCase);
        prop_assert_eq!(problems(&document(&options).1).is_empty(), from_json.is_ok());
    }
}

#[test]
fn a_tilde_and_an_unquoted_dotted_key_get_advice() {
    let directory = |path| problems(&SINK.replace("'out'", path)).concat();
    assert!(directory("'~/tr'").contains("write the home directory out"));
    assert_eq!(directory("'./~'") + &directory("'~tr'"), "");
    let dotted = problems(&format!("{SINK}resource_attributes = {{a.b = 'c'}}"));
    assert!(dotted.concat().contains("in quotes"), "{dotted:?}");
}
