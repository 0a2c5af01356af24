"""The JSON record of a run."""

import json
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.config import Config
from fuzzyspark.job.failures import blamed_on
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import holds, locate

_OPENING = b'{\n  "status": '
_LIBRARIES = {"fuzzyspark", "numba", "numpy", "pandas", "pyarrow", "rapidfuzz"}


class Report:
    """Gathers a run's figures, and writes them to `summary.path` however the run ends."""

    def __init__(self, run: Run, config: Config) -> None:
        self.figures: dict[str, Any] = {}
        self._run, self._config, self._started = run, config, datetime.now(UTC)
        self._file = locate(run.spark, config.summary.path) if config.summary.path else None
        if (
            self._file
            and self._file.exists()
            and (self._file.is_folder() or not self._file.read().startswith(_OPENING))
        ):
            raise ConfigError(
                f"summary.path: {config.summary.path} exists and is not a summary; name another file"
            )

    def check(self, inputs: Sequence[Input]) -> None:
        """Refuse a summary that the next run would read as data, or that would stand in an output's way."""
        folders = [path for each in inputs for path in each.paths]
        folders += [
            locate(self._run.spark, output.path) for output in self._config.outputs().values() if output.path
        ]
        if self._file and any(holds(folder, self._file) for folder in folders):
            self._file = None
            raise ConfigError("summary.path lies inside an input or an output; name another file")

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if self._file:
            with blamed_on("summary.path"):
                self._file.write(self.json("failed" if error else "succeeded"))

    def content(self, status: str = "succeeded") -> dict[str, Any]:
        versions = {
            name: each.version for name in sorted(_LIBRARIES) for each in metadata.distributions(name=name)
        }
        return {
            "status": status,
            "started": self._started.isoformat(timespec="seconds"),
            **self.figures,
            "seconds": dict(self._run.progress.seconds),
            "versions": versions | {"python": platform.python_version(), "spark": self._run.spark.version},
            "config": self._run.secrets.hide(self._config.model_dump(mode="json")),
        }

    def json(self, status: str = "succeeded") -> bytes:
        return json.dumps(self.content(status), indent=2, ensure_ascii=False).encode(errors="replace") + b"\n"
