"""The JSON record of a run."""

import json
import platform
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.config import Config
from fuzzyspark.job.failures import blame
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import StoredPath, locate

_OPENING = b'{\n  "status": '
_LIBRARIES = {"fuzzyspark", "numba", "numpy", "pandas", "pyarrow", "rapidfuzz"}


class Report:
    """Gathers a run's figures, and writes them to `summary.path` however the run ends."""

    def __init__(self, run: Run, config: Config) -> None:
        self.figures: dict[str, Any] = {}
        self._run, self._config, self._started = run, config, datetime.now(UTC)
        self._inputs: list[StoredPath] = []

    def check(self, inputs: Sequence[Input]) -> StoredPath | None:
        """The summary's file. Refuses one that the next run would read as data, or that is in use."""
        self._inputs += [path for each in inputs for path in each.paths]
        if not (path := self._config.summary.path):
            return None
        spark, places = self._run.spark, [*self._config.list_outputs().values(), *self._config.list_sources()]
        file = locate(spark, path)
        if file.exists() and (file.is_folder() or not _OPENING.startswith(file.read()[: len(_OPENING)])):
            raise ConfigError(f"summary.path: {path} exists and is not a summary; name another file")
        folders = list(self._inputs)
        for place in places:
            with suppress(Exception):  # a path that Spark cannot reach is reported where it is used
                folders += [locate(spark, place.path)] if place.path else []
        if any(folder.holds(file) for folder in folders):
            raise ConfigError("summary.path lies inside an input or an output; name another file")
        if not file.exists():  # so that no output is replaced by a run that must then fail
            with blame("summary.path"):
                file.write(b"")
                file.delete()
        return file

    def __enter__(self) -> "Report":
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        # After a failure, a summary that cannot be written must not hide it.
        with suppress(Exception) if error else nullcontext(), blame("summary.path"):
            if file := self.check([]):
                file.write(self.to_json("failed" if error else "succeeded"))

    def to_json(self, status: str = "succeeded") -> bytes:
        versions = {
            name: each.version for name in sorted(_LIBRARIES) for each in metadata.distributions(name=name)
        }
        content = {
            "status": status,
            "started": self._started.isoformat(timespec="seconds"),
            **self.figures,
            "seconds": dict(self._run.progress.seconds),
            "versions": versions | {"python": platform.python_version(), "spark": self._run.spark.version},
            "config": self._run.secrets.hide(self._config.model_dump(mode="json")),
        }
        return f"{json.dumps(content, indent=2, ensure_ascii=False)}\n".encode(errors="replace")
