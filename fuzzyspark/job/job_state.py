"""A job's state, which moves on only once the outputs are published."""

from collections.abc import Sequence

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.config import Config
from fuzzyspark.job.failures import blame
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import locate
from fuzzyspark.options.group import GroupOptions
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.state.store import State


def open_state(
    run: Run, config: Config, inputs: Sequence[Input], options: JoinOptions | GroupOptions
) -> State | None:
    if not options.state:
        return None
    place = locate(run.spark, options.state)
    outputs = [locate(run.spark, each.path) for each in config.list_outputs().values() if each.path]
    if any(place.overlaps(each) for each in [*outputs, *(path for each in inputs for path in each.paths)]):
        raise ConfigError(f"state: {options.state} overlaps an input or an output; keep it somewhere else")
    with blame("state"):
        if isinstance(options, GroupOptions):
            return State(run.spark, place.uri, "grouping", options.key)
        return State(run.spark, place.uri, "join")


def advance_state(run: Run, state: State | None) -> None:
    if state:
        with run.progress.stage("remember"), blame("state"):
            state.commit()
        figures = (f"{name.replace('_', ' ')}: {value}" for name, value in state.figures.items())
        run.progress.say(f"state ({', '.join(figures)})")
