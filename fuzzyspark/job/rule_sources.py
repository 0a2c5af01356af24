"""Learning a rule from a job's inputs."""

from collections.abc import Mapping
from typing import Any

from fuzzyspark.conditions.base import SIDES
from fuzzyspark.job.join_inputs import find_index
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import read_source
from fuzzyspark.job.run import Run
from fuzzyspark.learning.api import learn_rule
from fuzzyspark.learning.comparisons import Spellings
from fuzzyspark.options.rule import Rule


def learn_from_sources(run: Run, sources: Mapping[str, Source], on: Any, labels: Any) -> Rule:
    """`sources` has `left` and `right`, or `input`. `on` and `labels` are those of `learn`."""
    with run.progress.stage("learn"):
        tables = [
            (name == "right" and find_index(run, source)) or read_source(run, name, source).frame
            for name, source in sources.items()
        ]
        ends = list(sources.values())
        spellings: Spellings = {
            side: source.spellings for side, source in zip(SIDES, (ends[0], ends[-1]), strict=True)
        }
        return learn_rule(tables, on, labels, spellings)
