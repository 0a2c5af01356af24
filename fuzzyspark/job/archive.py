"""Packs fuzzyspark and the libraries that it needs into an archive for `spark-submit --archives`."""

import io
import os
import sys
import tarfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import fuzzyspark

_LAUNCHER = """#!/bin/sh
# Runs the machine's Python with the archive's libraries ahead of its own.
here=$(cd "$(dirname "$0")/.." && pwd)
PYTHONPATH="$here/site-packages${{PYTHONPATH:+:$PYTHONPATH}}" exec "${{FUZZYSPARK_PYTHON:-python{}.{}}}" "$@"
"""


def write_archive(path: Path) -> None:
    """Write the versions installed here, so that executors run exactly what the driver does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with tarfile.open(partial, "w:gz", compresslevel=1, dereference=True) as archive:
            launcher = _LAUNCHER.format(*sys.version_info[:2]).encode()
            entry = tarfile.TarInfo("bin/python")
            entry.size, entry.mode = len(launcher), 0o755
            archive.addfile(entry, io.BytesIO(launcher))
            for name, file in dict(_list_files()).items():
                archive.add(file, f"site-packages/{name}", recursive=False)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _list_files() -> Iterator[tuple[str, Path]]:
    package = Path(fuzzyspark.__file__).parent  # an editable install does not list these
    for file in package.rglob("*"):
        if file.is_file() and "__pycache__" not in file.parts:
            yield file.relative_to(package.parent).as_posix(), file
    for distribution in _list_distributions():
        for name in distribution.files or []:
            file = Path(str(name.locate()))
            if name.parts[0] != ".." and name.suffix not in (".pyc", ".pth") and file.is_file():
                yield name.as_posix(), file


def _list_distributions() -> Iterator[metadata.Distribution]:
    """fuzzyspark, all that it requires, and openpyxl if it is here. The cluster brings its own pyspark."""
    waiting = ["fuzzyspark", *(each.name for each in metadata.distributions(name="openpyxl"))]
    seen = {"pyspark"}
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in seen:
            seen.add(name)
            distribution = metadata.distribution(name)
            yield distribution
            needs = map(Requirement, distribution.requires or [])
            waiting += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
