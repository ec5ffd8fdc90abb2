//! Spans joined into trees, and the problems that shows.

use spansink::otlp::{Event, Span, Status, Value};
use spansink::read::ProblemKind::*;
use spansink::read::{Query, Run};

use super::{kinds, names_at, read_spans, span, text, with};

#[test]
fn a_walk_has_parents_first_and_siblings_by_start_then_by_file_order() {
    let tied = Span {
        start_time_unix_nano: 3,
        ..span(9, 1)
    };
    let other_trace = Span {
        trace_id: vec![8; 16],
        ..span(5, 0)
    };
    let run = read_spans([
        other_trace,
        span(4, 2),
        tied,
        span(3, 1),
        span(2, 1),
        span(1, 0),
    ]);
    assert!(run.complete());
    let [first, second] = &run.traces[..] else {
        panic!()
    };
    assert_eq!(names_at(&run, &first.spans), ["1", "2", "4", "9", "3"]);
    assert_eq!(
        Vec::from_iter(first.spans.iter().map(|index| run.nodes[*index].depth)),
        [0, 1, 2, 1, 1]
    );
    assert_eq!(
        names_at(&run, &run.nodes[first.roots[0]].children),
        ["2", "9", "3"]
    );
    assert_eq!(second.trace_id, "08".repeat(16));
}

#[test]
fn spans_are_found_by_name_attribute_or_error() {
    let failed = Span {
        status: Some(Status {
            code: 2,
            message: String::new(),
        }),
        ..span(3, 1)
    };
    let run = read_spans([
        with(span(1, 0), &[("k", text("old")), ("k", text("new"))]),
        with(span(2, 1), &[("k", text("old"))]),
        failed,
    ]);
    let find = |query| names_at(&run, &run.find(None, &query));
    let having = |value| Query {
        attributes: vec![("k".into(), value)],
        ..Query::default()
    };
    assert_eq!(find(Query::named("2")), ["2"]);
    assert_eq!(find(having(None)), ["1", "2"]);
    assert_eq!(find(having(Some(text("old")))), ["2"]);
    assert_eq!(
        find(Query {
            error: Some(true),
            ..Query::default()
        }),
        ["3"]
    );
}

#[test]
fn each_gap_in_the_evidence_is_a_problem_even_in_an_outline() {
    let dropped_in_event = vec![Event {
        dropped_attributes_count: 1,
        ..Event::default()
    }];
    for (spans, wanted) in [
        (
            vec![span(2, 1), span(3, 1)],
            vec![MissingParent, MissingRoot],
        ),
        (vec![span(1, 0), span(3, 2)], vec![MissingParent]),
        (
            vec![Span {
                flags: 0x301,
                ..span(2, 1)
            }],
            vec![],
        ),
        (
            vec![Span {
                flags: 0x101,
                ..span(2, 1)
            }],
            vec![MissingParent, MissingRoot],
        ),
        (
            vec![Span {
                parent_span_id: vec![0; 8],
                ..span(1, 0)
            }],
            vec![],
        ),
        (vec![span(1, 0), span(1, 0)], vec![RepeatedSpanId]),
        (
            vec![
                span(1, 0),
                Span {
                    trace_id: vec![8; 16],
                    ..span(1, 0)
                },
            ],
            vec![],
        ),
        (
            vec![Span {
                dropped_events_count: 2,
                ..span(1, 0)
            }],
            vec![DroppedCounts],
        ),
        (
            vec![Span {
                events: dropped_in_event,
                ..span(1, 0)
            }],
            vec![DroppedCounts],
        ),
        (
            vec![with(
                span(1, 0),
                &[("spansink.unfinished", Value::BoolValue(true))],
            )],
            vec![UnfinishedSpan],
        ),
        (
            vec![Span {
                end_time_unix_nano: 0,
                ..span(1, 0)
            }],
            vec![UnfinishedSpan],
        ),
        (vec![span(1, 1)], vec![MissingRoot, ParentCycle]),
        (
            vec![span(1, 0), span(2, 4), span(3, 4), span(4, 3)],
            vec![ParentCycle],
        ),
    ] {
        let count = spans.len();
        let run = read_spans(spans);
        assert_eq!(kinds(&run), wanted);
        assert_eq!(
            run.traces
                .iter()
                .map(|trace| trace.spans.len())
                .sum::<usize>(),
            count
        );
        let outline = [Ok(spansink::read::Item::Record(run.spans))];
        let outline = Run::collect_with(outline, |spans| {
            spans.into_iter().map(|read| read.into_outline())
        });
        assert_eq!(outline.unwrap().problems, run.problems);
    }
}

#[test]
fn a_chain_far_deeper_than_any_stack_is_walked() {
    let run = read_spans((1..=50_000).rev().map(|number| span(number, number - 1)));
    assert!(run.complete());
    assert_eq!(run.nodes[0].depth, 49_999);
    assert_eq!(run.usage(&run.traces[0]).total_tokens, 0);
}

#[test]
fn any_parent_links_give_a_forest_that_holds_each_span_once() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let run = read_spans(Vec::from_iter(
            (0..rng.usize(1..12)).map(|_| span(rng.u64(1..10), rng.u64(..10))),
        ));
        let trace = &run.traces[0];
        let mut walked = trace.spans.clone();
        walked.sort();
        assert_eq!(walked, Vec::from_iter(0..run.spans.len()));
        let mut ancestors = Vec::new();
        for &index in &trace.spans {
            ancestors.truncate(run.nodes[index].depth);
            assert_eq!(run.nodes[index].parent, ancestors.last().copied());
            ancestors.push(index);
        }
    }
}
