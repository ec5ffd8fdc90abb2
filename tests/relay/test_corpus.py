"""Invented agent runs, each with what Relay 0.11.2 wrote for it."""

from projected import CORPUS, assert_same_spans, project


def test_every_span_of_the_corpus_matches_relays(tmp_path):
    compared = 0
    for case in sorted(CORPUS.iterdir()):
        directory = tmp_path / case.name
        directory.mkdir()
        result = project(directory, case / "events.atof.jsonl", case / "plugins.toml")
        assert result.returncode == 0, result.stderr
        compared += assert_same_spans(directory / "out", case / "expected")
    assert compared == 488
