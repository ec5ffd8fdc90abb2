//! Files that other projects published. They stay outside the repository.

use std::path::PathBuf;

use spansink::read::{Item, Reader, Run};

fn folder() -> Option<PathBuf> {
    let beside = PathBuf::from(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../shared/otlp/samples"
    ));
    if !beside.is_dir() {
        // Past the test harness, which hides what a passing test prints.
        let _ = std::io::Write::write_all(
            &mut std::io::stderr(),
            b"skipped: ../shared/otlp/samples is absent\n",
        );
    }
    beside.is_dir().then_some(beside)
}

/// Name, records, spans, and whether it is standard OTLP.
const SAMPLES: [(&str, u64, usize, bool); 12] = [
    ("proto-example.json", 1, 1, true),
    ("spec-file-exporter.jsonl", 4, 8, false),
    ("java-stdout-wrapped.json", 1, 2, true),
    ("java-logging-bare.json", 1, 2, false),
    ("rust-serde.json", 1, 2, true),
    ("jaeger-ui-node.jsonl", 4, 4, true),
    ("duckdb-minimal.jsonl", 3, 3, true),
    ("protojson-base64-ids.jsonl", 19, 19, false),
    ("unframed.pb", 1, 2, true),
    ("unframed-twin.json", 1, 2, false),
    ("agent-rag-array.json", 1, 18, false),
    ("agent-tempo-batches.json", 1, 86, false),
];

#[test]
fn every_sample_has_its_published_counts_and_conformance() {
    let Some(folder) = folder() else { return };
    for (name, records, spans, is_standard) in SAMPLES {
        let mut departures = 0;
        let items = Reader::open([folder.join(name)])
            .unwrap()
            .inspect(|item| match item {
                Ok(Item::Record(record)) => departures += record.departures().iter().count(),
                other => panic!("{name}: {other:?}"),
            });
        let run = Run::collect(items).unwrap();
        assert_eq!(
            (run.records, run.spans.len(), departures == 0),
            (records, spans, is_standard),
            "{name}"
        );
    }
}

#[test]
fn base64_ids_name_the_same_spans_as_their_protobuf_twin() {
    let Some(folder) = folder() else { return };
    let [binary, json] = ["unframed.pb", "unframed-twin.json"].map(|name| {
        let spans = spansink::read(folder.join(name)).unwrap().spans;
        Vec::from_iter(
            spans
                .into_iter()
                .map(|read| (read.span.trace_id, read.span.span_id, read.span.name)),
        )
    });
    assert_eq!(binary, json);
}

#[test]
fn three_layers_of_instrumentation_in_a_real_agent_count_once() {
    let Some(folder) = folder() else { return };
    let run = spansink::read(folder.join("agent-tempo-batches.json")).unwrap();
    let summary = run.summary(&run.traces[0]);
    assert_eq!(
        (summary.usage.input_tokens, summary.usage.output_tokens),
        (2256 + 2392, 13 + 116)
    );
    assert_eq!(summary.llm_calls.len(), 2);
    assert_eq!(
        Vec::from_iter(summary.tool_calls.iter().map(|call| &*call.name)),
        ["helm_list_releases"]
    );
}
