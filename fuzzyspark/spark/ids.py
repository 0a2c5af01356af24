"""Groups' ids, which are hashes."""

from pyspark.sql import Column, Window
from pyspark.sql import functions as F


def make_id(hashed: Column) -> Column:
    return F.shiftrightunsigned(hashed, 1)


def make_distinct(name: str, *order: str | Column) -> Column:
    """The ids, of which all but the first of any that are equal have been hashed again."""
    place = F.row_number().over(Window.partitionBy(name).orderBy(*order))
    return F.when(place == 1, F.col(name)).otherwise(make_id(F.xxhash64(name, place)))
