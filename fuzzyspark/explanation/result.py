"""What `explain_pair` returns."""

from dataclasses import dataclass
from typing import NamedTuple

from fuzzyspark.conditions.base import Condition
from fuzzyspark.printing import Printed
from fuzzyspark.reporting.phrases import describe_condition


class Step(NamedTuple):
    """The two values after a step of normalisation."""

    name: str
    left: str
    right: str


class Verdict(NamedTuple):
    """How one condition judged the pair."""

    condition: Condition
    steps: tuple[Step, ...]
    score: float | None
    distance: int | None
    holds: bool
    result: str
    words: tuple[str, ...] = ()
    """Which words agree, and which conflict."""


@dataclass(frozen=True, repr=False)
class Explanation(Printed):
    matched: bool
    reason: str
    similarity: float | None
    """None where a gate fails or a needed value is missing."""
    conditions: tuple[Verdict, ...]
    blocks: tuple[tuple[str, bool], ...]
    """Each lossy blocking key, and whether the two values share it."""
    notes: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"{'Match' if self.matched else 'No match'}: {self.reason}."]
        for each in self.conditions:
            names = max(len(step.name) for step in each.steps)
            width = min(max(len(step.left) for step in each.steps), 50)
            lines += ["", describe_condition(each.condition)]
            lines += [f"  {step.name:<{names}}  {step.left:<{width}}  {step.right}" for step in each.steps]
            lines += [f"  {line}" for line in each.words]
            figures = {
                "similarity": each.score if each.condition.reports else None,
                "distance": each.distance,
            }
            known = [f"{name} {value:.6g}" for name, value in figures.items() if value is not None]
            lines.append(f"  {', '.join([*known, each.result])}")
        lines += [""] if self.blocks else []
        lines += [
            f"Blocking key {name}: {'shared' if shared else 'not shared'}" for name, shared in self.blocks
        ]
        return "\n".join([*lines, *(f"\n{note}" for note in self.notes)])
