"""Showing a job's progress as bars, on a terminal."""

from typing import TextIO

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ..events import Event
from .display import PlainDisplay

SPEED_SECONDS = 3600  # frames come in bursts, after each keyframe, so only a long average predicts the time left


class BarDisplay(PlainDisplay):
    """A message ends the present set of bars, and so stays in order with them."""

    def __init__(self, stdout: TextIO) -> None:
        super().__init__(stdout)
        self.bars: Progress | None = None

    def show_progress(self, event: Event) -> None:
        if self.bars is None:
            name = TextColumn("{task.description:<24}", markup=False)
            columns = name, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
            self.bars = Progress(*columns, console=Console(file=self.stderr), speed_estimate_period=SPEED_SECONDS)
            self.bars.start()
        task = next((task for task in self.bars.tasks if task.description == event.text), None)
        if task is None:
            self.bars.add_task(event.text, total=event.total or None, completed=event.done)
        elif event.done < task.completed:  # the stage has begun again, for another take
            self.bars.reset(task.id, total=event.total or None, completed=event.done)
        else:
            self.bars.update(task.id, total=event.total or None, completed=event.done)

    def close(self) -> None:
        if self.bars is not None:
            for task in self.bars.tasks:
                self.bars.update(task.id, visible=task.total is not None)  # an open-ended one that was given up
            self.bars.stop()
            self.bars = None
