"""Following a subprocess, with small programs that behave as the backend might."""

import os
import signal
import sys
import time

import pytest

PREAMBLE = """
import json, os, sys, time
def tell(kind, text, done=0, total=0):
    print(json.dumps(dict(kind=kind, text=text, done=done, total=total)), flush=True)
"""


@pytest.fixture
def start(addon, tmp_path):
    return lambda code: addon("blender_addon.job").Job([sys.executable, "-c", PREAMBLE + code], tmp_path)


def until(job, stage):
    while job.running and job.progress.text != stage:
        time.sleep(0.01)
        job.poll()


def test_events_survive_noise_and_arrive_in_pieces(start):
    job = start(
        "print('chatter'); print(7); sys.stdout.buffer.write(b'\\xff\\n'); tell('progress', 'Depth', 2, 9)\n"
        """print('{"kind": "look", ', end='', flush=True); os.read(0, 1); print('"text": "caf\\\\u00e9"}')"""
    )
    until(job, "Depth")
    assert (job.progress.done, job.progress.total, job.results) == (2, 9, {})
    job.process.stdin.close()
    job.wait()
    assert job.results == {"look": "café"} and not job.failure()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("tell('error', 'No frames. Choose others.'); sys.exit('Warning: harmless')", "No frames. Choose others."),
        ("import absent_package", "No module named 'absent_package'"),
        ("print('Warning: harmless', file=sys.stderr); os._exit(3)", "crashed, with status 3"),
    ],
)
def test_a_failure_names_its_real_cause(start, code, cause):
    job = start(code)
    job.wait()
    assert cause in job.failure() and "harmless" not in job.failure()


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="Windows has no out-of-memory killer")
def test_a_killed_process_gets_advice_on_memory(start):
    job = start("os.kill(os.getpid(), 9)")
    job.wait()
    assert "memory" in job.failure()


@pytest.mark.parametrize("waiting", ["os.read(0, 1); sys.exit(1)", "time.sleep(600)"])
def test_cancel_ends_even_a_process_that_does_not_listen(start, addon, monkeypatch, waiting):
    monkeypatch.setattr(addon("blender_addon.job"), "GRACE", 0.3)
    job = start(f"tell('progress', 'Depth'); {waiting}")
    until(job, "Depth")
    job.cancel()
    assert job.process.poll() is not None and job.cancelled and not job.failure()


def test_the_callers_python_settings_do_not_reach_the_process(start, monkeypatch, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit('polluted')")
    monkeypatch.setenv("PYTHONPATH", os.fspath(tmp_path))
    monkeypatch.setenv("PYTHONHOME", os.fspath(tmp_path))
    job = start("tell('shot', 'here')")
    job.wait()
    assert job.results == {"shot": "here"}
