"""The errors that fuzzyspark raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class FuzzySparkError(Exception):
    """Root of the errors raised for bad arguments, config or input."""


class ConfigError(FuzzySparkError, ValueError):
    """Arguments or config that cannot be used. Holds every mistake found, not only the first."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} mistakes:", *self.problems])


class DataError(FuzzySparkError):
    """Input that cannot be read or matched as it is."""


class CheckFailed(FuzzySparkError):
    """A limit that the user set on the run, such as `max_matches`, was not met."""


def describe_unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """The message for a name that is not among the valid ones."""
    names = list(valid)
    by_case = {each.casefold(): each for each in names}
    close = get_close_matches(str(name).casefold(), by_case, n=1)
    hint = f" Did you mean {by_case[close[0]]!r}?" if close else ""
    return f"unknown {what} {name!r}.{hint} Valid: {', '.join(names)}"
