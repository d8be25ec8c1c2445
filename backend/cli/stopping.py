"""Ending a job early, through the same clean-up as Ctrl-C."""

import _thread
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

GRACE_SECONDS = 10


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM raises KeyboardInterrupt inside the block."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def stop_with_stdin() -> None:
    """A parent's pipe closes however the parent ends, so no job outlives it."""
    # The pipe moves off descriptor 0, because on Windows a pending read there blocks the loading of libraries.
    pipe, nothing = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)

    def watch() -> None:
        while os.read(pipe, 4096):
            pass
        _thread.interrupt_main(signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)  # the job is stuck in a call that cannot be interrupted

    threading.Thread(target=watch, daemon=True).start()
