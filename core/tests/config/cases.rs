//! The accepted and refused configurations that every language runs.

use serde_json::Value;
use spansink::{ErrorKind, OpenTelemetryConfig, OptionSet, OtlpFileSinkSettings, Spelling};

pub fn cases(group: &str) -> Vec<Value> {
    let all: Value =
        serde_json::from_str(include_str!("../../../tests/option-cases.json")).unwrap();
    all[group].as_array().unwrap().clone()
}

fn spell(name: &str, spelling: Spelling) -> String {
    let mut name = name.to_owned();
    while let (Spelling::CamelCase, Some(at)) = (spelling, name.find('_')) {
        name.replace_range(at..at + 2, &name[at + 1..at + 2].to_uppercase());
    }
    name
}

fn respell(options: &Value, spelling: Spelling) -> Value {
    let options = options.as_object().unwrap().iter();
    let respelled = options.map(|(name, value)| match &**name {
        "tls" => (name.clone(), respell(value, spelling)),
        _ => (spell(name, spelling), value.clone()),
    });
    respelled.collect()
}

fn read(case: &Value, spelling: Spelling) -> spansink::Result<Vec<OpenTelemetryConfig>> {
    OpenTelemetryConfig::from_json(&respell(&case["options"], spelling).to_string(), spelling)
}

#[test]
fn accepted_cases_mean_the_same_in_both_spellings() {
    for case in cases("accepted") {
        let snake = read(&case, Spelling::SnakeCase).unwrap();
        assert_eq!(snake, read(&case, Spelling::CamelCase).unwrap(), "{case}");
        snake[0].validate().unwrap();
    }
}

#[test]
fn refused_cases_name_their_options_in_the_callers_spelling() {
    for case in cases("refused") {
        for spelling in [Spelling::SnakeCase, Spelling::CamelCase] {
            let error = read(&case, spelling).expect_err(&case.to_string());
            assert_eq!(error.kind(), ErrorKind::Config);
            let message = error.to_string();
            assert!(!message.contains("hunter2"), "{message}");
            for name in case["names"].as_array().unwrap() {
                let name = spell(name.as_str().unwrap(), spelling);
                assert!(message.contains(&name), "{name} is not in: {message}");
            }
        }
    }
}

#[test]
fn a_binding_can_insist_on_a_file_sink() {
    let options = r#"{"endpoint": "http://127.0.0.1:0", "timeoutMillis": 5}"#;
    let error =
        OpenTelemetryConfig::from_json_as(options, Spelling::CamelCase, OptionSet::FileSink);
    assert_eq!(
        error.unwrap_err().to_string(),
        "endpoint, timeoutMillis do not apply to a file sink destination\noutputDirectory is required"
    );
}

#[test]
fn file_settings_take_no_other_option() {
    let read = |options| OtlpFileSinkSettings::from_json(options, Spelling::SnakeCase);
    let plain = read(r#"{"output_directory": "out", "filename": null}"#);
    assert_eq!(plain.unwrap(), OtlpFileSinkSettings::new("out"));
    let error = read(r#"{"output_directory": "out", "service_name": "a"}"#).unwrap_err();
    assert_eq!(
        error.to_string(),
        "service_name does not apply to a file span exporter"
    );
}
