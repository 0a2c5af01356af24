"""What an output folder and an output file share.

Beside `out` lies the work folder `.out.fuzzyspark`. It holds each run's staged result and, during a swap,
the journal and the previous result.
"""

import json
import posixpath
from collections.abc import Sequence
from typing import Any

from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.storage import StoredPath, locate
from fuzzyspark.job.write.target import RenamedTarget

WARNING = b"The outputs of a fuzzyspark job are being replaced and may not belong together. Run it again.\n"


class PathTarget(RenamedTarget):
    marker: StoredPath  # exists, in plain sight, as long as the journal does

    def __post_init__(self) -> None:
        self.place = locate(self.run.spark, str(self.output.path))
        parent, name = posixpath.split(self.place.path)
        self._work = self.place.with_path(posixpath.join(parent, f".{name}.fuzzyspark"))
        self.previous, self.journal = self._work / "previous", self._work / "journal"
        self._own = self._work / self.token
        self.staged, self._claim = self._own / "rows", self._own / "claim"

    def check(self, inputs: Sequence[Input]) -> None:
        self.check_apart([path for each in inputs for path in each.paths])
        self.check_replaceable()
        self._claim.write(b"")

    def check_apart(self, paths: Sequence[StoredPath]) -> None:
        for path in paths:
            if self.place.overlaps(path):
                raise self.refuse(f"overlaps the input {path.path}; write somewhere else")

    def seal(self, summary: bytes) -> None:
        if not self._claim.exists() or self.journal.exists():
            raise self.refuse("was published by another run in the meantime; run one at a time")
        self.check_replaceable()

    def withdraw(self) -> None:
        self.remove(self.place)

    def remove(self, result: StoredPath) -> None:
        """Delete by way of a rename, so that a kill leaves no half of a result under its name."""
        if result.exists():
            self._claim.write(b"")
            (self._own / "removed").delete()
            result.rename(self._own / "removed")

    def drop_previous(self) -> None:
        super().drop_previous()
        self._work.delete()  # with the claims of slower runs, and whatever killed ones have left

    def read_journal(self) -> dict[str, Any] | None:
        return json.loads(self.journal.read()) if self.journal.exists() else None

    def write_journal(self, journal: dict[str, Any]) -> None:
        (self._own / "journal").write(json.dumps(journal | {"home": self.place.uri}).encode())
        (self._own / "journal").rename(self.journal)
        if self.exists() or not self.place.holds(self.marker):
            self.marker.write(WARNING)

    def drop_journal(self) -> None:
        self.marker.delete()
        super().drop_journal()

    def discard(self) -> None:
        self._own.delete()
        if self._work.exists() and not self._work.list_names():
            self._work.delete()
