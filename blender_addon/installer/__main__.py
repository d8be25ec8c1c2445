"""The add-on's set-up job. Like the backend, it prints events as JSON lines and ends when its input closes."""

import json
import os
import sys
import threading
from pathlib import Path

from .environments import STEPS, Environment, set_up_backend
from .processes import SetupError, running


def tell(kind: str, text: str, done: int = 0, total: int = 0) -> None:
    print(json.dumps({"kind": kind, "text": text, "done": done, "total": total}), flush=True)


def echo(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
    if line.startswith("Downloading"):
        tell("note", line)


def stop_with_input() -> None:
    os.read(0, 1)
    for process in list(running):
        process.kill()
    os._exit(1)


def main(home: Path) -> int:
    threading.Thread(target=stop_with_input, daemon=True).start()
    try:
        set_up_backend(
            Environment(home),
            begin=lambda step: tell("progress", step, STEPS.index(step), len(STEPS)),
            echo=echo,
            warn=lambda text: tell("warning", text),
        )
    except (SetupError, OSError) as error:
        tell("error", str(error))
        return 1
    return 0


sys.exit(main(Path(sys.argv[1])))
