"""The config of a join."""

from typing import Self

from pydantic import Field, model_validator

from fuzzyspark.errors import ConfigError, describe_unknown
from fuzzyspark.job.config import Config
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.model import Model
from fuzzyspark.options.join import UNMATCHED, JoinOptions

UNMATCHED_RIGHT = "unmatched_right"


class Checks(Model):
    """What a result must meet to be published."""

    min_match_rate: float | None = Field(default=None, ge=0, le=1)
    min_recall: float | None = Field(default=None, ge=0, le=1)
    audit_rows: int | None = Field(default=None, ge=0, le=100_000)


class JoinConfig(Config):
    left: Source
    right: Source
    join: JoinOptions
    output: Output
    split: dict[str, Output] = Field(default_factory=dict)
    checks: Checks = Field(default_factory=Checks)

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        valid = [*(self.join.bands or {}), UNMATCHED, UNMATCHED_RIGHT]
        problems = [
            f"split: {describe_unknown('verdict', name, valid)}" for name in self.split if name not in valid
        ]
        if self.split and self.join.how in ("semi", "anti"):
            problems.append(f'split does not go with how = "{self.join.how}"; use "inner" or "left"')
        if UNMATCHED_RIGHT in self.split and self.join.concat is not None:
            problems.append(f"split.{UNMATCHED_RIGHT} does not go with concat, which merges the right rows")
        if UNMATCHED_RIGHT in (self.join.bands or {}):
            problems.append(
                f"join.bands: {UNMATCHED_RIGHT!r} is the name of a split; name the band otherwise"
            )
        if self.checks.min_recall is not None and self.checks.audit_rows == 0:
            problems.append("checks.min_recall needs the audit, which audit_rows = 0 turns off")
        if problems:
            raise ConfigError(*problems)
        return self

    def list_outputs(self) -> dict[str, Output]:
        return super().list_outputs() | {
            f"split.{name}": each.inherit(self.output) for name, each in self.split.items()
        }
