"""What an output folder and an output file share.

Beside `out` lies the work folder `.out.fuzzyspark`. It holds each run's staged result and, during a swap,
the journal and the previous result.
"""

import json
import posixpath
from collections.abc import Sequence
from typing import Any

from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import StoredPath, holds, join_path, locate
from fuzzyspark.job.write.output_config import Output
from fuzzyspark.job.write.target import RenamedTarget

WARNING = b"The outputs of a fuzzyspark job are being replaced and may not belong together. Run it again.\n"


class PathTarget(RenamedTarget):
    marker: StoredPath  # exists, in plain sight, as long as the journal does

    def __init__(self, run: Run, key: str, output: Output, token: str) -> None:
        super().__init__(run, key, output, token)
        self.place: Any = locate(run.spark, str(output.path))
        parent, name = posixpath.split(self.place.path)
        self._work = self.place.at(posixpath.join(parent, f".{name}.fuzzyspark"))
        self.previous, self._journal = join_path(self._work, "previous"), join_path(self._work, "journal")
        self._own = join_path(self._work, token)
        self.staged, self._claim = join_path(self._own, "rows"), join_path(self._own, "claim")

    def exists(self) -> bool:
        return self.place.exists()

    def check(self, inputs: Sequence[Input]) -> None:
        self.check_apart([path for each in inputs for path in each.paths])
        self._check_replaceable()
        self._claim.write(b"")

    def check_apart(self, paths: Sequence[StoredPath]) -> None:
        for path in paths:
            if holds(self.place, path) or holds(path, self.place):
                raise self.refuse(f"overlaps the input {path.path}; write somewhere else")

    def _check_replaceable(self) -> None:
        if self.exists():
            self.require_overwrite()
            self.check_unchanged()

    def seal(self, summary: bytes) -> None:
        if not self._claim.exists() or self._journal.exists():
            raise self.refuse("was published by another run in the meantime; run one at a time")
        self._check_replaceable()

    def swap(self) -> None:
        if self.exists():
            self._remove(self.previous)
            self.place.rename(self.previous)
        self.staged.rename(self.place)

    def withdraw(self) -> None:
        self._remove(self.place)

    def _remove(self, path: StoredPath) -> None:
        """Delete by way of a rename, so that a kill leaves no half of a result under its name."""
        if path.exists():
            self._claim.write(b"")
            join_path(self._own, "removed").delete()
            path.rename(join_path(self._own, "removed"))

    def restore(self) -> None:
        if self.previous.exists() and not self.exists():
            self.previous.rename(self.place)

    def drop_previous(self) -> None:
        self._remove(self.previous)
        self._work.delete()  # with the claims of slower runs, and whatever killed ones have left

    def read_journal(self) -> dict[str, Any] | None:
        return json.loads(self._journal.read()) if self._journal.exists() else None

    def write_journal(self, journal: dict[str, Any]) -> None:
        join_path(self._own, "journal").write(json.dumps(journal | {"home": self.place.uri}).encode())
        join_path(self._own, "journal").rename(self._journal)
        if self.exists() or not holds(self.place, self.marker):
            self.marker.write(WARNING)

    def drop_journal(self) -> None:
        self.marker.delete()
        self._journal.delete()

    def discard(self) -> None:
        self._own.delete()
        if self._work.exists() and not self._work.list_names():
            self._work.delete()
