import resource
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import Decision, StaticSampler
from spansink import ClosedError, FileSpanExporter, LostError, read
from spansink._sample import sample_span
from support import file_sink, names_in, tracer_of


@pytest.mark.parametrize("threads", [1, 8])
def test_a_burst_of_100000_spans_loses_none(threads):
    def burst(first):
        for index in range(first, 100_000, threads):
            tracer.start_span(str(index)).end()

    with file_sink() as sink, ThreadPoolExecutor(threads) as pool:
        tracer = tracer_of(sink.span_processor())
        list(pool.map(burst, range(threads)))
    assert names_in() == sorted(map(str, range(100_000)))


def test_a_burst_of_10000_large_spans_loses_neither_them_nor_their_root():
    with file_sink() as sink:
        tracer = tracer_of(sink.span_processor())
        with tracer.start_as_current_span("root"):
            for _ in range(10_000):
                tracer.start_span("child", attributes={"text": "x" * 8192}).end()
    run = read("traces")
    [root] = run.traces[0].roots
    assert run.complete
    assert [len(child.attributes["text"]) for child in root.children] == [8192] * 10_000
    sink.paths[0].unlink()


def test_a_failed_write_is_reported_by_every_kind_of_flush(caplog):
    def lose_a_span():
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            tracer.start_span("lost", attributes={"text": "x" * 200_000}).end()
            return flush()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    sink = file_sink()
    processor = sink.span_processor()
    tracer = tracer_of(processor)

    flush = sink.flush
    with pytest.raises(LostError, match="1 span lost.*File too large"):
        lose_a_span()
    flush = processor.force_flush
    assert lose_a_span() is False
    assert "File too large" in caplog.text

    tracer.start_span("kept").end()
    assert processor.force_flush() is True
    processor.shutdown()
    with pytest.raises(LostError, match="2 spans lost"):
        sink.shutdown()
    [stats] = sink.stats()
    assert (stats.accepted, stats.delivered, stats.lost) == (3, 1, 2)
    assert "File too large" in stats.first_cause
    assert names_in() == ["kept"]


def test_a_span_that_ends_after_shutdown_is_reported_and_raises_nothing(capfd):
    with file_sink() as sink:
        processor = sink.span_processor()
    tracer_of(processor).start_span("late").end()
    assert processor.force_flush() is False
    assert "already shut down" in capfd.readouterr().err
    with pytest.raises(ClosedError):
        sink.write(encode_spans([sample_span()]).SerializeToString())


def test_shutting_a_provider_down_leaves_a_shared_sink_open():
    with file_sink() as sink:
        for name in ["first", "second"]:
            provider = TracerProvider()
            provider.add_span_processor(sink.span_processor())
            provider.get_tracer("test").start_span(name).end()
            provider.shutdown()
            assert names_in()[-1] == name


def test_shutting_a_provider_down_releases_a_sink_that_nothing_else_holds():
    provider = TracerProvider()
    provider.add_span_processor(file_sink(filename="run.jsonl").span_processor())
    provider.get_tracer("test").start_span("span").end()
    provider.shutdown()
    file_sink(filename="run.jsonl").shutdown()
    assert names_in() == ["span"]


def test_a_sink_that_is_only_dropped_writes_its_spans():
    file_sink().write(encode_spans([sample_span()]).SerializeToString())
    assert names_in() == ["span"]


def test_a_malformed_request_is_refused():
    with file_sink() as sink, pytest.raises(ValueError):
        sink.write(b"\x0a\xff")


def test_spans_that_are_recorded_but_not_sampled_are_left_out():
    with file_sink() as sink:
        sampler = StaticSampler(Decision.RECORD_ONLY)
        tracer_of(sink.span_processor(), sampler=sampler).start_span("unsampled").end()
    assert names_in() == []


def test_the_exporter_serves_the_sdks_batch_processor():
    exporter = FileSpanExporter("traces")
    processor = BatchSpanProcessor(exporter)
    tracer_of(processor).start_span("span").end()
    processor.shutdown()
    exporter.shutdown()
    assert names_in() == ["span"]
