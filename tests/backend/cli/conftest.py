from dataclasses import dataclass

import pytest
from stereopaint.cli import main
from stereopaint.events import Event


@dataclass
class Outcome:
    status: int
    events: list[Event]

    def texts(self, kind):
        return [event.text for event in self.events if event.kind == kind]

    @property
    def error(self):
        assert self.status == 1 and self.texts("error") == [self.events[-1].text]
        return self.events[-1].text


@pytest.fixture
def cli(capfd):
    """Runs a command in this process, with --json. Every line of its stdout must be an event."""

    def run(*words):
        capfd.readouterr()
        status = main([*map(str, words), "--json"])
        return Outcome(status, [Event.from_line(line) for line in capfd.readouterr().out.splitlines()])

    return run
