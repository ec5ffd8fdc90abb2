"""The faults on which other file exporters lose spans, met from Python with default settings.

When root runs this, each scenario also runs as `nobody`.
"""

import os
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import pytest
from harness import FORMATS, span_names

NOBODY = 65534
PRELUDE = """
import math, multiprocessing, multiprocessing.popen_fork, os, resource, sys, threading, time
import encodings.idna, traceback, pytest, spansink
from opentelemetry.sdk.trace import TracerProvider
from spansink import OpenTelemetryConfig, Sink, SinkSpanProcessor

def open_sink(directory="traces", **options):
    global tracer, provider
    options = {"filename": "out", "format": sys.argv[1]} | options
    sink = Sink(OpenTelemetryConfig.file_sink(directory, **options))
    provider = TracerProvider()
    provider.add_span_processor(sink.span_processor())
    tracer = provider.get_tracer("faults")
    return sink

def end(count, name="span", **attributes):
    for _ in range(count):
        tracer.start_span(name, attributes=attributes).end()

def become(user):
    if user != os.geteuid():
        os.setresuid(user, user, STARTER)

# The interpreter's own files may be out of reach afterwards, so the lazy imports come first.
TracerProvider().get_tracer("imports").start_span("imports").end()
STARTER, USER = os.geteuid(), int(sys.argv[2])
if USER != STARTER:
    os.setgid(USER)
become(USER)
"""


class Scene:
    def __init__(self, folder, file_format, user):
        self.folder, self.format, self.user = folder, file_format, user
        self.out = folder / "traces" / "out"

    def start(self, script):
        # A file, since a spawned child runs it again.
        with tempfile.NamedTemporaryFile("w", suffix=".py", dir=self.folder, delete=False) as file:
            file.write(PRELUDE + textwrap.dedent(script))
        command = [sys.executable, file.name, self.format, str(self.user)]
        return subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)

    def run(self, script, status=0):
        process = self.start(script)
        process.communicate(timeout=300)
        assert process.returncode == status

    def names(self):
        files = [path for path in self.out.parent.iterdir() if ".torn-" not in path.name]
        return sorted(name for path in files for name in span_names(path, self.format))


@pytest.fixture(params=sorted({os.geteuid(), os.geteuid() or NOBODY}), ids="uid{}".format)
def user(request):
    return request.param


@pytest.fixture(params=FORMATS)
def scene(request, user):
    with tempfile.TemporaryDirectory() as folder:
        os.chown(folder, user, -1)
        yield Scene(Path(folder), request.param, user)


@pytest.mark.parametrize(
    "threads, count, size", [(1, 100_000, 1), (8, 12_500, 1), (1, 10_000, 8000)]
)
def test_a_burst_arrives_whole_with_its_root(scene, threads, count, size):
    scene.run(f"""
        with open_sink(), tracer.start_as_current_span("root"):
            work = lambda: end({count}, text="x" * {size})
            threads = [threading.Thread(target=work) for _ in range({threads})]
            for thread in threads: thread.start()
            for thread in threads: thread.join()
    """)
    assert scene.names() == ["root"] + ["span"] * threads * count
    if scene.format == "json_lines":
        assert max(map(len, scene.out.open("rb"))) <= 1 << 20


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_process_keeps_spans_older_than_a_quarter_second(scene, how):
    process = scene.start("open_sink(); end(10); print(flush=True); time.sleep(60)")
    process.stdout.readline()
    time.sleep(0.25)
    process.send_signal(how)
    process.communicate()
    assert scene.names() == ["span"] * 10


@pytest.mark.parametrize(
    "ending, status", [("pass", 0), ("raise ValueError", 1), ("sink.flush(); os._exit(0)", 0)]
)
def test_a_script_needs_no_shutdown(scene, ending, status):
    scene.run(f"sink = open_sink(); end(100); {ending}", status)
    assert scene.names() == ["span"] * 100


def test_runs_appended_to_a_torn_file_are_all_readable(scene):
    scene.run("sink = open_sink(); end(10, 'old'); sink.flush(); end(10, 'torn')")
    os.truncate(scene.out, scene.out.stat().st_size - 100)
    for _ in range(3):
        scene.run("open_sink(); end(10, 'new')")
    assert scene.names() == ["new"] * 30 + ["old"] * 10


@pytest.mark.parametrize("count", [10, 200])
def test_a_size_limit_is_reported_and_later_spans_are_readable(scene, count):
    scene.run(f"""
        sink = open_sink(scheduled_delay_millis=60_000)
        end(1, "before"); sink.flush()
        _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize("traces/out") + 99, hard))
        end({count}, "lost")
        with pytest.raises(spansink.LostError, match="{count} spans.*File too large"): sink.flush()
        end({count}, "lost")
        assert provider.force_flush() is False
        resource.setrlimit(resource.RLIMIT_FSIZE, (hard, hard))
        end({count}, "after"); sink.flush()
        with pytest.raises(spansink.LostError, match="{2 * count} spans"): sink.shutdown()
    """)
    assert scene.names() == ["after"] * count + ["before"]


def test_output_is_owner_only(scene):
    scene.run("""
        for umask in 0, 0o777:
            os.umask(umask)
            open_sink(f"{umask}/below").shutdown()
            os.chmod(f"{umask}/below/out", 0o644)
            open_sink(f"{umask}/below").shutdown()
            paths = f"{umask}", f"{umask}/below", f"{umask}/below/out"
            assert [os.stat(path).st_mode & 0o777 for path in paths] == [0o700, 0o700, 0o600]
    """)


def test_only_an_ordinary_file_inside_the_directory_is_written(scene):
    scene.run("""
        os.mkdir("real"); os.symlink("real", "traces")
        with open("precious", "w") as file: file.write("precious")
        os.symlink("../precious", "real/live"); os.symlink("../absent", "real/dangling")
        os.link("precious", "real/hard"); os.mkfifo("real/fifo"); os.mkdir("real/folder")
        for name in *os.listdir("real"), "../precious", os.path.abspath("precious"):
            with pytest.raises(spansink.Error): open_sink(filename=name, mode="overwrite")
        assert open("precious").read() == "precious" and not os.path.exists("absent")
        with open_sink(): end(1)
    """)
    assert list(span_names(scene.out, scene.format)) == ["span"]


def test_a_second_process_is_refused_and_the_first_is_unharmed(scene):
    first = scene.start("""
        sink = open_sink(); end(100); sink.flush(); print(flush=True)
        while not os.path.exists("done"): time.sleep(0.01)
        end(100)
    """)
    first.stdout.readline()
    scene.run("""
        for mode in "append", "overwrite":
            with pytest.raises(spansink.LockedError, match="traces/out"): open_sink(mode=mode)
        open_sink(filename=None); end(10, "second"); open("done", "w")
    """)
    first.communicate(timeout=60)
    assert scene.names() == ["second"] * 10 + ["span"] * 200


def test_a_failed_activation_changes_nothing(scene):
    scene.run("""
        with open_sink(): end(10)
        os.symlink("traces", "link")
        other = {"proto": "json_lines", "json_lines": "proto"}[sys.argv[1]]
        config = lambda directory: OpenTelemetryConfig.file_sink(
            directory, filename="out", mode="overwrite")
        for second in "link", "traces/out/below":
            with pytest.raises(spansink.Error): Sink(config("traces"), config(second))
        with pytest.raises(spansink.Error, match="the format is"): open_sink(format=other)
    """)
    assert scene.names() == ["span"] * 10


def test_forked_children_keep_their_spans_and_repeat_none(scene):
    scene.run("""
        open_sink(); end(10, "parent")
        if os.fork() == 0:
            end(10, "forked"); sys.exit()
        assert os.wait()[1] == 0
        child = multiprocessing.get_context("fork").Process(target=end, args=(10, "worker"))
        child.start(); child.join()
    """)
    assert scene.names() == ["forked"] * 10 + ["parent"] * 10 + ["worker"] * 10


def test_spawned_children_that_open_the_same_path_keep_their_spans(scene):
    scene.run("""
        sink = open_sink(mode="overwrite")
        end(10, "parent" if __name__ == "__main__" else "worker")
        if __name__ == "__main__":
            # Only to reach the interpreter: each child becomes the user again.
            sink.flush(); become(STARTER)
            children = [multiprocessing.get_context("spawn").Process() for _ in range(3)]
            for child in children: child.start()
            for child in children: child.join()
            assert [child.exitcode for child in children] == [0] * 3
    """)
    assert scene.names() == ["parent"] * 10 + ["worker"] * 30
    assert [path.stat().st_uid for path in scene.out.parent.iterdir()] == [scene.user] * 4


def test_300_attributes_and_events_are_kept_or_counted_as_dropped(scene):
    scene.run("""
        for limit in "300", "128":
            for part in "ATTRIBUTE", "EVENT": os.environ[f"OTEL_SPAN_{part}_COUNT_LIMIT"] = limit
            with open_sink(), tracer.start_as_current_span("span") as span:
                for index in range(300): span.set_attribute(str(index), 1); span.add_event("event")
        counts = [
            (len(span.attributes), span.dropped_attributes_count, len(span.events), span.dropped_events_count)
            for span in spansink.iter_spans("traces")
        ]
        assert counts == [(300, 0, 300, 0), (128, 172, 128, 172)]
    """)
    assert scene.names() == ["span"] * 2


def test_odd_values_cost_no_span(scene):
    scene.run(r"""
        deep = 1
        for _ in range(40): deep = {"k": deep}
        values = [math.nan, -math.inf, 2**63, -(10**30), b"\0", "\ud800", "\0\u2028", "x" * 10**7, deep]
        with open_sink():
            for value in values: end(1, value=value)
        read = [span.attributes["value"] for span in spansink.iter_spans("traces")]
        assert math.isnan(read[0])
        assert read[1:-1] == [-math.inf, str(2**63), str(-(10**30)), b"\0", "\ufffd", *values[6:8]]
    """)
    assert scene.names() == ["span"] * 9


def test_a_deleted_file_is_reported_and_a_renamed_one_is_followed(scene):
    scene.run("""
        sink = open_sink(); end(10, "gone"); sink.flush()
        os.remove("traces/out"); end(10)
        with pytest.raises(spansink.LostError, match="10 spans.*deleted"): sink.flush()
        os.rename("traces/out", "traces/moved"); end(10); sink.flush()
    """)
    assert scene.names() == ["span"] * 20
