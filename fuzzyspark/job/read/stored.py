"""Opens a config's source that is a stored index."""

from fuzzyspark.api.index import Index, load_index
from fuzzyspark.errors import ConfigError
from fuzzyspark.job.read.source_config import Source
from fuzzyspark.job.read.sources import Input
from fuzzyspark.job.run import Run
from fuzzyspark.job.storage import child, locate


def read_index(run: Run, source: Source) -> tuple[Index, Input] | None:
    """The index that `[right]` names, if it names one, and its `stored` rows."""
    if not source.path or source.format not in (None, "index"):
        return None
    place = locate(run.spark, source.path)
    if source.format is None and not (place.is_folder() and child(place, "manifests").exists()):
        return None
    if source.where or source.select or source.options:
        raise ConfigError("right: an index takes no where, select or options; apply them when you build it")
    index = load_index(run.spark, place.uri)
    if index.manifest.untyped:
        source = source.replace(format="csv")
    return index, Input(source, index.stored, [place], index.manifest.rows)
