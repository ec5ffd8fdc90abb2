//! `edit` by flags.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};

use serde_json::json;

use crate::{FILE_SINKS, Project, RELAY};

const COMPONENT: &str = "[[components]]\nkind = 'observability'\n";

/// Files in each of TOML's styles. Those up to `WITH_A_SINK` have one file sink.
fn styles() -> Vec<String> {
    let section = format!("{COMPONENT}[components.config.opentelemetry]\nenabled = true\n");
    vec![
        RELAY.into(),
        format!("{FILE_SINKS}\noutput_directory = \"a\"\n"),
        format!("{FILE_SINKS} # one\n'output_directory'='''a'''\n[components.config.opentelemetry.file_sinks.resource_attributes]\nk = 'v'\n# end\n\n\n"),
        format!("{section}file_sinks = [{{ output_directory = 'a' }}]\n"),
        format!("{section}file_sinks = [\n  # first\n  {{ output_directory = 'a', resource_attributes.k = 'v' }}, # here\n]\n"),
        format!("{COMPONENT}config.opentelemetry.enabled = true\nconfig.version = 4\nconfig.opentelemetry.file_sinks = [{{output_directory = 'a'}}]\n"),
        "components = [{ kind = 'observability', config = { opentelemetry = { enabled = true, file_sinks = [{ output_directory = 'a' }] } } }]\n".into(),
        String::new(),
        "\n".into(),
        "# Nothing yet.\n".into(),
        "version = 1\n[policy]\nunknown_field = 'warn'\n".into(),
        "[[components]]\nkind = 'adaptive'\n[plugins]\nx = 1\n".into(),
        "components = []\n".into(),
        COMPONENT.into(),
        format!("{COMPONENT}[components.config.atof]\nenabled = true\n# About the next one.\n[[components]]\nkind = 'adaptive'\n"),
        format!("{COMPONENT}config = {{ version = 4 }}\n"),
        format!("{COMPONENT}config.version = 4\n"),
        format!("{section}file_sinks = [ ]\n"),
        section,
    ]
}
const WITH_A_SINK: usize = 7;

/// A text as different editors save it.
fn savings(text: &str) -> [String; 4] {
    let windows = text.replace('\n', "\r\n");
    [
        text.into(),
        text.trim_end().into(),
        text.replacen('\n', "\r\n", 2),
        format!("\u{feff}{windows}"),
    ]
}

#[test]
fn an_existing_configuration_round_trips_byte_for_byte() {
    for original in styles().iter().flat_map(|style| savings(style)) {
        let project = Project::with(&original);
        project.edit(&[
            "--add-file-sink",
            "new",
            "--add-endpoint",
            "http://127.0.0.1:0/new",
        ]);
        let listing = project.listing();
        let [sinks, traces] =
            ["file_sinks", "traces"].map(|list| listing[list].as_array().unwrap());
        assert_eq!(listing["enabled"], true, "{}", project.text());
        assert_eq!(sinks.last().unwrap()["output_directory"], "new");
        assert_eq!(traces.last().unwrap()["endpoint"], "http://127.0.0.1:0/new");
        let (sink, trace) = (
            format!("file_sinks[{}]", sinks.len() - 1),
            format!("traces[{}]", traces.len() - 1),
        );
        assert_eq!(
            project.edit(&["--remove", &sink, "--remove", &trace]),
            original
        );
    }
}

#[test]
fn setting_options_and_unsetting_them_in_any_order_restores_the_bytes() {
    let mut options = [
        ("mode", "overwrite", "/mode", json!("overwrite")),
        ("max_queue_size", "4096", "/max_queue_size", json!(4096)),
        ("service_version", "1.0", "/service_version", json!("1.0")),
        (
            "service_name",
            "a \"b\" # c\n[d]",
            "/service_name",
            json!("a \"b\" # c\n[d]"),
        ),
        (
            "mark_exclude_names",
            "a, b",
            "/mark_exclude_names",
            json!(["a", "b"]),
        ),
        (
            "attribute_mappings",
            "[{key='a',alias='b'}]",
            "/attribute_mappings/0/alias",
            json!("b"),
        ),
        (
            "resource_attributes.host.name",
            "x=y",
            "/resource_attributes/host.name",
            json!("x=y"),
        ),
    ];
    let mut rng = fastrand::Rng::with_seed(3);
    for original in styles()[..WITH_A_SINK]
        .iter()
        .flat_map(|style| savings(style))
    {
        let project = Project::with(&original);
        rng.shuffle(&mut options);
        let sets = options
            .each_ref()
            .map(|(name, value, ..)| format!("--set=file_sinks[0].{name}={value}"));
        project.edit(&sets.each_ref().map(String::as_str));
        let listing = project.listing();
        for (.., pointer, value) in &options {
            assert_eq!(listing["file_sinks"][0].pointer(pointer), Some(value));
        }
        let unsets = options
            .each_ref()
            .map(|(name, ..)| format!("--unset=file_sinks[0].{name}"));
        assert_eq!(
            project.edit(&unsets.each_ref().map(String::as_str)),
            original
        );
    }
}

#[test]
fn only_the_bytes_asked_for_change() {
    let edited = Project::with(RELAY).edit(&[
        "--set=file_sinks[0].format=proto",
        "--set=file_sinks[0].filename=run.otlp.pb",
        "--set=traces[0].headers.x-team=evals",
        "--add-file-sink=more",
    ]);
    let expected = RELAY
        .replace(
            "'json_lines'   # or \"proto\"\n",
            "\"proto\"   # or \"proto\"\n  filename = \"run.otlp.pb\"\n",
        )
        .replace(
            "\"overwrite\"\n",
            &format!("\"overwrite\"\n\n{FILE_SINKS}\noutput_directory = \"more\"\n"),
        )
        .replace(
            "Bearer hunter2\"\n",
            "Bearer hunter2\"\nx-team = \"evals\"\n",
        );
    assert_eq!(edited, expected);
}

#[test]
fn a_destination_is_removed_with_its_inner_tables() {
    let start = RELAY
        .find("[[components.config.opentelemetry.endpoints]]")
        .unwrap();
    let end = RELAY
        .find("[components.config.opentelemetry.logs]")
        .unwrap();
    assert_eq!(
        Project::with(RELAY).edit(&["--remove", "endpoints[0]"]),
        [&RELAY[..start], &RELAY[end..]].concat()
    );
}

#[test]
fn indexes_mean_the_same_in_every_flag() {
    for style in &styles()[..WITH_A_SINK] {
        let project = Project::with(style);
        project.edit(&[
            "--remove=file_sinks[0]",
            "--remove=file_sinks[1]",
            "--set=file_sinks[2].format=proto",
            "--add-file-sink=b",
            "--add-file-sink=c",
        ]);
        let sinks = &project.listing()["file_sinks"];
        assert_eq!(
            (
                &sinks[0]["output_directory"],
                &sinks[0]["format"],
                sinks.get(1)
            ),
            (&json!("c"), &json!("proto"), None)
        );
    }
}

#[test]
fn a_whole_table_the_switch_and_the_hosts_can_be_set() {
    for style in &styles()[..WITH_A_SINK] {
        let project = Project::with(style);
        project.edit(&[
            "--set=file_sinks[0].resource_attributes={ a = 'b' }",
            "--set=enabled=false",
            "--set=insecure_http_hosts=collector.invalid",
        ]);
        project.edit(&["--add-endpoint=http://collector.invalid:0"]);
        let listing = project.listing();
        assert_eq!(
            (
                &listing["file_sinks"][0]["resource_attributes"],
                &listing["enabled"]
            ),
            (&json!({ "a": "b" }), &json!(false))
        );
    }
}

#[test]
fn with_no_change_the_file_is_not_written() {
    let project = Project::with(RELAY);
    let inode = || fs::metadata(project.file()).unwrap().ino();
    let before = inode();
    let outcome = project.run(
        "edit",
        &[
            "--set=file_sinks[0].format=json_lines",
            "--unset=file_sinks[0].mode",
        ],
    );
    assert_eq!(
        (&*outcome.out, inode(), &*project.text()),
        ("plugins.toml: unchanged\n", before, RELAY)
    );
}

#[test]
fn a_refused_edit_names_its_cause_and_saves_nothing() {
    for (flag, status, cause) in [
        (
            "--set=file_sinks[0].fromat=proto",
            1,
            "did you mean format?",
        ),
        (
            "--set=file_sinks[0].max_queue_size=many",
            1,
            "max_queue_size must be a whole number",
        ),
        (
            "--set=file_sinks[0].headers.key=hunter2",
            1,
            "does not apply to a file sink",
        ),
        (
            "--unset=file_sinks[0].output_directory",
            1,
            "output_directory is required",
        ),
        (
            "--add-endpoint=https://me:hunter2@127.0.0.1:0",
            1,
            "must not hold a user name or password",
        ),
        (
            "--set=file_sinks[5].format=proto",
            2,
            "cannot set file_sinks[5].format: there is no such entry",
        ),
        ("--unset=file_sinks[5].format", 2, "there is no such entry"),
        ("--unset=file_sinks[0].fromat", 2, "is not an option"),
        ("--remove=traces[3]", 2, "there is no such entry"),
        ("--remove=file_sinks", 2, "name a destination"),
        ("--set=traces[0].headers.key hunter2", 2, "FIELD=VALUE"),
    ] {
        let project = Project::with(RELAY);
        let outcome = project.run("edit", &["--add-file-sink=fine", flag]);
        assert!(
            outcome.errors.contains(cause) && !outcome.errors.contains("hunter2"),
            "{outcome:?}"
        );
        assert_eq!((outcome.status, &*project.text()), (status, RELAY));
    }
}

#[test]
fn a_faulty_file_can_be_mended() {
    let sound = format!("{FILE_SINKS}\noutput_directory = 'a'\n");
    let project = Project::with(&format!(
        "{sound}rotation.max_days = 3\nrotation.max_backups = 2\n"
    ));
    assert_eq!(project.edit(&["--unset", "file_sinks[0].rotation"]), sound);
}

#[test]
fn saving_replaces_the_file_behind_a_link_and_keeps_its_mode() {
    let project = Project::with(RELAY);
    let real = project.0.path().join("real.toml");
    fs::rename(project.file(), &real).unwrap();
    symlink(&real, project.file()).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    let opened_before = fs::File::open(&real).unwrap();

    assert_ne!(project.edit(&["--add-file-sink", "more"]), RELAY);
    assert!(project.file().is_symlink());
    assert_eq!(fs::metadata(&real).unwrap().mode() & 0o777, 0o640);
    assert_eq!(
        std::io::read_to_string(opened_before).unwrap(),
        RELAY,
        "a reader never sees half a file"
    );
    assert_eq!(fs::read_dir(project.0.path()).unwrap().count(), 2);
}

#[test]
fn adding_to_a_missing_file_creates_a_private_one() {
    let project = Project::with("");
    fs::remove_file(project.file()).unwrap();
    project.edit(&["--add-file-sink", "traces"]);
    assert_eq!(project.run("validate", &[]).status, 0);
    assert_eq!(fs::metadata(project.file()).unwrap().mode() & 0o777, 0o600);
}

#[test]
fn without_flags_or_a_terminal_it_names_the_flags() {
    let outcome = Project::with(RELAY).run("edit", &[]);
    assert!(
        outcome.status == 2 && outcome.errors.contains("--set"),
        "{outcome:?}"
    );
}
