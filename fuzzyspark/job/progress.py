"""Tells the user what the run is doing, and times its stages."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import datetime
from typing import Any

from py4j.protocol import Py4JError

from fuzzyspark.job.redaction import Secrets


class Progress:
    """Draws a bar of Spark's tasks on a terminal, and writes plain dated lines elsewhere."""

    def __init__(self, secrets: Secrets) -> None:
        self.seconds: dict[str, float] = {}
        self.tracker: Any = None  # Spark's StatusTracker, once there is one
        self._secrets = secrets
        self._terminal = sys.stderr.isatty()

    def say(self, message: str) -> None:
        stamp = "" if self._terminal else f"{datetime.now():%Y-%m-%d %H:%M:%S} fuzzyspark: "
        print(stamp + self._secrets.hide(message), file=sys.stderr, flush=True)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        if not self._terminal:
            self.say(name)
        started = time.perf_counter()
        # While Spark starts, standard error belongs to the JVM.
        with self._draw_bar(name) if self._terminal and self.tracker else nullcontext():
            yield
        self.seconds[name] = round(self.seconds.get(name, 0) + time.perf_counter() - started, 3)

    def _draw_bar(self, name: str) -> Any:
        from rich import console, live, progress  # slow to import, and scheduled runs never need it

        bar = progress.Progress(
            name, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
        )
        task = bar.add_task(name, total=None)

        def update_bar() -> progress.Progress:
            with suppress(Py4JError, OSError):  # the stage itself reports a JVM that is lost
                stages = [self.tracker.getStageInfo(each) for each in self.tracker.getActiveStageIds()]
                if total := sum(each.numTasks for each in stages if each):
                    finished = sum(each.numCompletedTasks for each in stages if each)
                    bar.update(task, total=total + 1, completed=finished)  # more stages may follow
            return bar

        return live.Live(console=console.Console(stderr=True), transient=True, get_renderable=update_bar)
