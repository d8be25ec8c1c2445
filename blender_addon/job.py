"""A subprocess that reports in JSON lines. They go to a file, which any system can poll without threads."""

import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from ..backend.events import Event
from .installer.processes import NO_CONSOLE, SOURCE, clean_variables

GRACE = 3  # seconds for a cancelled process to tidy up
KILLED = -9


class Job:
    """The process must end when its input closes. That is how it is cancelled, and why it cannot outlive Blender."""

    def __init__(self, command: Sequence[str], folder: Path, variables: Mapping[str, str] | None = None) -> None:
        self.log = folder / "log.txt"
        self.progress = Event("progress", "Starting")
        self.note = ""  # about the present stage
        self.warnings: list[str] = []
        self.results: dict[str, str] = {}  # the text of the latest shot, look, output and error events
        self.cancelled = False
        self._events, self._bytes_read = folder / "events.jsonl", 0
        self._stage_began = time.monotonic(), 0
        with self._events.open("wb") as events, self.log.open("w", encoding="utf-8") as log:
            print(subprocess.list2cmdline(command), file=log, flush=True)
            self.process = subprocess.Popen(
                command, cwd=SOURCE, env=clean_variables() | dict(variables or {}),
                stdin=subprocess.PIPE, stdout=events, stderr=log, creationflags=NO_CONSOLE,
            )  # fmt: skip

    @property
    def running(self) -> bool:
        """True until `poll` has seen the end, so no event is missed."""
        return self.process.returncode is None

    def poll(self) -> None:
        self.process.poll()
        with self._events.open("rb") as events:
            events.seek(self._bytes_read)
            whole_lines = [line for line in events if line.endswith(b"\n")]
        self._bytes_read += sum(map(len, whole_lines))
        for line in whole_lines:
            with suppress(ValueError, TypeError):  # a library may print too
                self._hear(Event.from_line(line.decode()))
        if not self.running:
            self._close_input()

    def _hear(self, event: Event) -> None:
        if event.kind == "progress":
            if event.text != self.progress.text or event.done < self.progress.done:
                self._stage_began, self.note = (time.monotonic(), event.done), ""
            self.progress = event
        elif event.kind == "note":
            self.note = event.text
        elif event.kind == "warning":
            self.warnings.append(event.text)
        else:
            self.results[event.kind] = event.text

    def send(self, line: str) -> None:
        """If the process has ended, `poll` tells why."""
        if self.process.stdin:
            with suppress(OSError):
                self.process.stdin.write(f"{line}\n".encode())
                self.process.stdin.flush()

    def _close_input(self) -> None:
        if self.process.stdin:
            with suppress(OSError):  # closing writes what `send` could not
                self.process.stdin.close()

    def wait(self) -> None:
        try:
            self.process.wait()
        finally:
            self.cancel()

    def cancel(self) -> None:
        if self.running:
            self.cancelled = True
            self._close_input()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(GRACE)
            self.process.kill()
            self.process.wait()
        self.poll()

    def seconds_left(self) -> float | None:
        """In the present stage, once it has gone far enough to tell."""
        began, done_then = self._stage_began
        done, total = self.progress.done, self.progress.total
        if done - done_then < 4 or done >= total:
            return None
        return (time.monotonic() - began) / (done - done_then) * (total - done)

    def failure(self) -> str:
        """Why the process failed, or nothing. Warnings in the log are never taken for the cause."""
        status = self.process.returncode
        if not status or self.cancelled:
            return ""
        if "error" in self.results:
            return self.results["error"]
        if status == KILLED:
            return "The system stopped the backend, most likely for want of memory. Lower the Working Size."
        log = self.log.read_text(encoding="utf-8", errors="replace").strip()
        said_why = status in (1, 2) and ("Traceback" in log or "error:" in log)
        return log.splitlines()[-1] if said_why else f"The backend crashed, with status {status}. See the log."
