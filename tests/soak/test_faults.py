"""Kills, a full file system, a slow disk, many threads and lasting load."""

import os
import random
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from harness import FORMATS, HERE, WRITERS, assert_holds, kill, start

KILLS = int(os.environ.get("SOAK_KILLS", "1000"))
LOAD_SECONDS = int(os.environ.get("SOAK_SECONDS", "600"))

each_format = pytest.mark.parametrize("file_format", FORMATS)


def lines_for(writer, seconds):
    deadline, lines = time.monotonic() + seconds, []
    while time.monotonic() < deadline:
        lines.append(writer.stdout.readline())
        assert lines[-1], "the writer ended by itself"
    return lines


@each_format
def test_all_languages_take_turns_on_one_file_and_are_killed(tmp_path, file_format):
    chance, lines, out = random.Random(1), [], tmp_path / "out"
    for run in range(KILLS // len(FORMATS)):
        writer = start(list(WRITERS)[run % len(WRITERS)], tmp_path, file_format, run)
        if chance.random() < 0.1:
            # While it starts, opens or repairs.
            time.sleep(chance.random() * 0.02)
        else:
            lines += [writer.stdout.readline()]
            time.sleep(chance.random() * 0.005)
            # Few kills tear a record unless they come just as the file grows.
            size, deadline = out.stat().st_size, time.monotonic() + 1
            while run % 2 and out.stat().st_size == size and time.monotonic() < deadline:
                pass
        lines += kill(writer)
    assert_holds(out, file_format, lines)
    print(f"{len(list(tmp_path.glob('out.torn-*')))} torn tails repaired")


def fill_and_free(directory, file_format):
    ballast = Path(directory, "ballast")
    ballast.write_bytes(bytes(12 << 20))
    writer, lines = start("rust", directory, file_format, 0, PAUSE_MILLIS=5), []
    while sum(line.startswith("failed") for line in lines) < 5:
        lines.append(writer.stdout.readline())
    assert "spans lost" in lines[-1] and "No space left on device" in lines[-1], lines[-1]
    ballast.unlink()
    lines += [writer.stdout.readline() for _ in range(20)]
    assert not lines[-1].startswith("failed")
    assert_holds(Path(directory, "out"), file_format, lines + kill(writer))


@each_format
@pytest.mark.parametrize("file_system", ["tmpfs", "ext4"])
def test_a_full_file_system_is_reported_and_outlived(tmp_path, file_system, file_format):
    mount = "mount -t tmpfs -o size=20m tmpfs small"
    if file_system == "ext4":
        if os.geteuid() != 0:
            pytest.skip("only root can mount an image")
        mount = "truncate -s 24M image && mkfs.ext4 -q image && mount -o loop image small"
    scenario = f"import test_faults; test_faults.fill_and_free('small', '{file_format}')"
    script = f'mkdir small && {mount} && "$0" -c "$1"'
    namespace = ["unshare", "--mount" if os.geteuid() == 0 else "-rm"]
    subprocess.run(
        [*namespace, "sh", "-c", script, sys.executable, scenario],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(HERE)},
        check=True,
        timeout=120,
    )


@each_format
def test_a_slow_disk_slows_the_producers_and_loses_nothing(tmp_path, file_format):
    slow = "strace -D -f -qq --seccomp-bpf -o /dev/null -e trace=fdatasync"
    slow += " -e inject=fdatasync:delay_enter=1500ms"
    writer = start("rust", tmp_path, file_format, 0, slow.split(), THREADS=64, BYTES=100_000)
    lines = lines_for(writer, 10)
    peak_mib = int(status(writer)["VmHWM"].split()[0]) / 1024
    lines += kill(writer)
    assert not any(line.startswith("failed") for line in lines)
    assert peak_mib < 128
    assert_holds(tmp_path / "out", file_format, lines)


@each_format
def test_64_threads_flush_at_once(tmp_path, file_format):
    writer = start("rust", tmp_path, file_format, 0, THREADS=64, BYTES=100)
    lines = lines_for(writer, 10) + kill(writer)
    assert len({line.split()[0] for line in lines}) == 64
    assert_holds(tmp_path / "out", file_format, lines)


def status(writer):
    return dict(line.split(":", 1) for line in Path(f"/proc/{writer.pid}/status").open())


def test_memory_threads_and_descriptors_stay_flat_under_lasting_load(tmp_path):
    writer = start("rust", tmp_path, "proto", 0, THREADS=8, BYTES=100, PAUSE_MILLIS=10)
    lines, samples = [], []
    reader = threading.Thread(target=lambda: lines.extend(writer.stdout))
    reader.start()
    for _ in range(20):
        time.sleep(LOAD_SECONDS / 20)
        now, descriptors = status(writer), len(os.listdir(f"/proc/{writer.pid}/fd"))
        samples.append((int(now["VmRSS"].split()[0]), int(now["Threads"]), descriptors))
    writer.kill()
    reader.join()
    print("KiB, threads and descriptors, first and last:", samples[0], samples[-1])
    assert len({sample[1:] for sample in samples}) == 1
    assert samples[-1][0] < samples[0][0] + 4096
    assert_holds(tmp_path / "out", "proto", lines)
