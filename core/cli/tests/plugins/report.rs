//! `validate`, `list` and `schema`.

use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::{FILE_SINKS, Project, RELAY};

fn faulty() -> Project {
    Project::with(&format!(
        "{FILE_SINKS}\noutput_directory = 'a'\nformat = 'jsonl'\n\n{FILE_SINKS}\noutput_dir = 'b'\nheaders.key = 'hunter2'\n"
    ))
}

#[test]
fn validate_reports_every_problem_with_its_line_and_a_suggestion() {
    let outcome = faulty().run("validate", &[]);
    let expected = r#"plugins.toml:3: file_sinks[0].format must be "json_lines" or "proto", not "jsonl"; did you mean "json_lines"?
plugins.toml:5: file_sinks[1].output_directory is required
plugins.toml:6: file_sinks[1].output_dir is not an option; did you mean output_directory?
plugins.toml:7: file_sinks[1].headers does not apply to a file sink destination
"#;
    assert_eq!((outcome.status, &*outcome.out), (1, expected));
}

#[test]
fn validate_gives_the_same_as_json() {
    let report: Value = serde_json::from_str(&faulty().run("validate", &["--json"]).out).unwrap();
    assert_eq!(report["valid"], false);
    assert_eq!(
        report["problems"][2],
        json!({ "line": 6, "field": "file_sinks[1].output_dir", "message": "is not an option", "suggestion": "output_directory" })
    );
}

#[test]
fn validate_and_list_touch_no_output_file_and_no_network() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let project =
        Project::with(&RELAY.replace("127.0.0.1:0", &listener.local_addr().unwrap().to_string()));
    assert_eq!(project.run("validate", &[]).out, "plugins.toml: valid\n");
    assert_eq!(project.run("list", &[]).status, 0);
    assert_eq!(fs::read_dir(project.0.path()).unwrap().count(), 1);
    assert!(listener.accept().is_err());
}

#[test]
fn a_missing_file_is_unusable_input() {
    let project = Project::with("");
    fs::remove_file(project.file()).unwrap();
    for (action, arguments) in [
        ("validate", &[][..]),
        ("list", &[]),
        ("edit", &["--unset", "enabled"]),
    ] {
        let outcome = project.run(action, arguments);
        assert!(
            outcome.status == 2 && outcome.errors.contains("plugins.toml"),
            "{outcome:?}"
        );
    }
}

#[test]
fn list_shows_file_sinks_beside_endpoints_and_what_is_not_ours() {
    let expected = r#"file_sinks[0]  full    json_lines, append  traces/<new file>
traces[0]      gen_ai  http_binary         http://127.0.0.1:0/v1/traces
not ours: policy, atof, logs, component "adaptive"
"#;
    assert_eq!(Project::with(RELAY).run("list", &[]).out, expected);
}

#[test]
fn a_listing_holds_no_credential_and_no_empty_list() {
    let project = Project::with(RELAY);
    project.edit(&["--remove", "file_sinks[0]"]);
    let listing = project.listing();
    assert_eq!(
        listing["traces"][0]["headers"],
        json!({ "authorization": "<hidden>" })
    );
    assert!(!listing.to_string().contains("hunter2"));
    assert!(listing.get("file_sinks").is_none());
}

#[test]
fn schema_prints_the_cores_schema() {
    let printed: Value = serde_json::from_str(&Project::with("").run("schema", &[]).out).unwrap();
    assert_eq!(printed, spansink::PluginsToml::schema());
}
