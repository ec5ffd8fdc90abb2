"""The command runs as if spansink were not there."""

import os
import pty
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from runs import (
    PATIENCE,
    PROGRAMS,
    SPANSINK,
    environment,
    finish,
    python,
    run,
    shell,
    start,
    started,
    write_config,
)

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's process controls")

# Prints each signal's number, and ends at SIGUSR2.
LISTENER = """
import signal
heard = {1, 2, 3, 15, signal.SIGALRM, signal.SIGUSR1, signal.SIGUSR2}
signal.pthread_sigmask(signal.SIG_BLOCK, heard)
print("ready", flush=True)
while (number := signal.sigwait(heard)) != signal.SIGUSR2:
    print(int(number), flush=True)
"""


def start_ready(command, **how):
    process = start(command, **how)
    assert process.stdout.readline() == "ready\n"
    return process


def variables(**env):
    return dict(line.split("=", 1) for line in run(["env"], env=env).stdout.splitlines())


def test_streams_arguments_and_status_pass_through():
    command = [
        *shell('cat; printf "[%s]" "$@"; echo own >&2; exit 42'),
        "sh",
        "-o",
        "--",
        "a b",
        "",
    ]
    result = finish(start(command), stdin="typed\n")
    assert (result.status, result.stdout) == (42, "typed\n[-o][--][a b][]")
    own, ours = result.stderr.splitlines()
    assert own == "own" and ours.startswith("spansink: 0 spans in traces/")


def test_the_command_inherits_our_callers_descriptors_and_none_of_ours():
    read, write = os.pipe()
    listing = shell("ls /dev/fd")
    direct = subprocess.run(listing, pass_fds=[write], capture_output=True, text=True, check=True)
    assert run(listing, pass_fds=[write]).stdout == direct.stdout
    os.close(read)
    os.close(write)


def test_only_trace_variables_change():
    given = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": "https://collector.invalid",
        "OTEL_EXPORTER_OTLP_HEADERS": "key=secret",
        "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc",
    }
    replaced = {"OTEL_TRACES_EXPORTER": "zipkin", "OTEL_EXPORTER_OTLP_TRACES_CERTIFICATE": "ca.pem"}
    found = variables(**given, **replaced, OTEL_BSP_SCHEDULE_DELAY="")
    assert found.pop("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").startswith("http://127.0.0.1:")
    assert len(found.pop("OTEL_EXPORTER_OTLP_TRACES_HEADERS").split("=")[1]) == 32
    assert found == environment(
        **given,
        OTEL_TRACES_EXPORTER="otlp",
        OTEL_EXPORTER_OTLP_TRACES_INSECURE="true",
        OTEL_BSP_SCHEDULE_DELAY="100",
        OTEL_BSP_MAX_QUEUE_SIZE="65536",
        OTEL_BSP_EXPORT_TIMEOUT="600000",
        OTEL_EXPORTER_OTLP_TRACES_TIMEOUT="600000",
        OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT="65536",
        OTEL_SPAN_EVENT_COUNT_LIMIT="65536",
        OTEL_SPAN_LINK_COUNT_LIMIT="65536",
    )


def test_the_users_own_settings_win():
    given = {
        "OTEL_BSP_SCHEDULE_DELAY": "7",
        "OTEL_BSP_MAX_QUEUE_SIZE": "600",
        "OTEL_TRACES_EXPORTER": "console, otlp",
    }
    found = variables(**given, OTEL_ATTRIBUTE_COUNT_LIMIT="9")
    assert given.items() <= found.items()
    assert "OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT" not in found


def test_a_certificate_for_all_signals_stays_with_metrics_and_logs():
    found = variables(OTEL_EXPORTER_OTLP_CLIENT_KEY="all", OTEL_EXPORTER_OTLP_LOGS_CLIENT_KEY="own")
    assert {name: found[name] for name in found if name.endswith("_KEY")} == {
        "OTEL_EXPORTER_OTLP_METRICS_CLIENT_KEY": "all",
        "OTEL_EXPORTER_OTLP_LOGS_CLIENT_KEY": "own",
    }


@pytest.mark.parametrize(
    ("command", "script", "is_node"),
    [
        (["agent"], "#!/usr/bin/env node\n", True),
        (["./agent"], '#!/bin/sh\nexec "./node" cli.js\n', True),
        (["sh", "start.sh"], "npm start\n", True),
        (shell("cd app && npx agent"), "", True),
        (["agent"], "#!/usr/bin/env python\nnode = graph.root\n", False),
        (["sh", "start.sh"], "python node.py\n", False),
    ],
)
def test_only_node_gets_larger_batches(command, script, is_node):
    for name in ["agent", "start.sh"]:
        Path(name).write_text(script)
        Path(name).chmod(0o700)
    # Whichever interpreter starts only tells its variables.
    Path("tell").write_text(f"#!/bin/sh\n{shutil.which('env')}\n")
    Path("tell").chmod(0o700)
    for name in ["sh", "node", "python"]:
        os.symlink("tell", name)
    result = run(command, env={"PATH": os.getcwd()})
    assert "OTEL_BSP_MAX_QUEUE_SIZE" in result.stdout
    assert ("OTEL_BSP_MAX_EXPORT_BATCH_SIZE=2400" in result.stdout) == is_node


@pytest.mark.parametrize(("given", "expected"), [("a.test", "a.test,127.0.0.1"), ("*", "*")])
def test_proxy_exemptions_are_kept(given, expected):
    found = variables(HTTP_PROXY="http://proxy.invalid", NO_PROXY=given)
    assert found["no_proxy"] == found["NO_PROXY"] == expected


@pytest.mark.parametrize(
    ("env", "advice"),
    [({}, "sets up an OTLP trace exporter"), ({"OTEL_SDK_DISABLED": "TRUE"}, "OTEL_SDK_DISABLED")],
)
def test_with_no_spans_it_says_what_to_check(env, advice):
    result = run(["true"], env=env)
    assert (result.status, result.stderr.count("\n")) == (0, 1)
    assert advice in result.stderr


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("no-such-program", "no such program on PATH"),
        ("./missing", "No such file"),
        ("./kept.jsonl", "Permission denied"),
        ("./", "Is a directory"),
    ],
)
def test_a_command_that_cannot_start_is_an_error_and_destroys_nothing(program, cause):
    Path("kept.jsonl").write_text("{}\n")
    options = write_config('output_directory = "."\nfilename = "kept.jsonl"\nmode = "overwrite"')
    result = run([program], options=options)
    assert result.status == 2
    assert result.stderr.startswith(f'error: cannot start "{program}": {cause}')
    assert Path("kept.jsonl").read_text() == "{}\n"


def test_a_script_whose_interpreter_is_missing_is_an_error():
    Path("script").write_text("#!/no/such/interpreter\n")
    Path("script").chmod(0o700)
    result = run(["./script"])
    assert result.status == 2 and 'cannot start "./script"' in result.stderr


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("name", ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1"])
def test_a_signal_reaches_the_command_exactly_once(send, name):
    process = start_ready(python(LISTENER))
    for _ in range(2):
        send(process.pid, signal.Signals[name])
        assert process.stdout.readline() == f"{signal.Signals[name].value}\n"
        wait_until_forwarded(process)
    process.send_signal(signal.SIGUSR2)
    result = finish(process)
    assert (result.status, result.stdout) == (0, "")


def wait_until_forwarded(process):
    """Signals are passed on in order, so this one comes back after any duplicate would."""
    process.send_signal(signal.SIGALRM)
    assert process.stdout.readline() == f"{signal.SIGALRM.value}\n"


def test_a_command_in_a_group_of_its_own_gets_the_groups_signals():
    process = start_ready(python("import os; os.setpgrp()" + LISTENER))
    os.killpg(process.pid, signal.SIGUSR2)
    assert finish(process).status == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, -2)])
def test_a_fatal_signal_gives_the_summary_and_the_status_that_shells_expect(send, number, status):
    process = start_ready(shell("echo ready; exec sleep 60"))
    send(process.pid, number)
    result = finish(process)
    assert result.status == status
    assert result.stderr.startswith("spansink: 0 spans")


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, -2)])
def test_the_python_packages_command_captures_and_forwards_too(number, status):
    agent = [sys.executable, PROGRAMS / "agent.py"]
    command = [*shell('"$@"; echo ready; exec sleep 60'), "sh", *agent]
    process = start_ready(command, launcher=[sys.executable, "-m", "spansink"])
    process.send_signal(number)
    result = finish(process)
    assert (result.status, result.stderr.count("\n")) == (status, 1)
    assert result.stderr.startswith("spansink: 2 spans")


@pytest.mark.parametrize("target", ["$$", "0"], ids=["itself", "its-group"])
def test_a_command_that_is_suspended_suspends_the_job_once(target):
    # In a session of its own, with no shell above it, the job could not be stopped.
    as_job = python("import os, sys; os.setpgrp(); os.execv(sys.argv[1], sys.argv[1:])")
    command = shell(f"kill -TSTP {target}; exit 5")
    job = subprocess.Popen([*as_job, SPANSINK, "run", "-o", "traces", *command], env=environment())
    started.append(job)
    assert os.WIFSTOPPED(os.waitpid(job.pid, os.WUNTRACED)[1])
    os.killpg(job.pid, signal.SIGCONT)
    assert job.wait(PATIENCE) == 5


def test_an_ignored_signal_stays_ignored():
    code = "import signal; assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN"
    assert run(python(code), launcher=["nohup", SPANSINK]).status == 0


def test_a_closed_pipe_ends_the_command_as_usual():
    process = start_ready(["yes", "ready"])
    process.stdout.close()
    assert process.wait(PATIENCE) == 128 + signal.SIGPIPE


@linux_only
def test_killing_spansink_kills_the_command():
    process = start_ready(shell("echo ready; exec sleep 600"))
    process.kill()
    # The pipes close only once the command is gone.
    assert finish(process).status == -signal.SIGKILL


@linux_only
def test_a_process_that_outlasts_the_grace_period_is_left_running_and_mentioned():
    process = start(shell("sleep 600 >&- 2>&- & echo $!"), options=["-o", ".", "--grace", "0.1"])
    result = finish(process)
    os.kill(int(result.stdout), signal.SIGKILL)
    assert result.status == 0 and "still run" in result.stderr


def test_children_that_our_process_already_had_are_not_waited_for():
    launcher = [*shell('sleep 600 >&- 2>&- & echo $!; exec "$@"'), "sh", SPANSINK]
    result = run(["true"], options=["-o", ".", "--grace", "600"], launcher=launcher)
    os.kill(int(result.stdout), signal.SIGKILL)
    assert result.status == 0 and "still run" not in result.stderr


def test_the_command_has_the_terminal_and_gets_ctrl_c_once():
    code = 'print("read", open("/dev/tty").readline().strip(), flush=True)' + LISTENER
    take_terminal = "import os, sys; os.close(os.open(os.ttyname(0), os.O_RDWR)); "
    launcher = python(take_terminal + "os.execv(sys.argv[1], sys.argv[1:])")
    keyboard, terminal = pty.openpty()
    process = subprocess.Popen(
        [*launcher, SPANSINK, "run", "-o", "traces", *python(code)],
        stdin=terminal,
        stdout=subprocess.PIPE,
        env=environment(),
        text=True,
        start_new_session=True,
    )
    started.append(process)
    os.write(keyboard, b"typed\n")
    assert [process.stdout.readline() for _ in range(2)] == ["read typed\n", "ready\n"]
    os.write(keyboard, b"\x03")
    assert process.stdout.readline() == "2\n"
    wait_until_forwarded(process)
    process.send_signal(signal.SIGUSR2)
    assert (process.stdout.read(), process.wait(PATIENCE)) == ("", 0)
    os.close(keyboard)
    os.close(terminal)
