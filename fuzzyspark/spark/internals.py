"""Every use of Spark's private members."""

import re
from contextlib import suppress
from typing import Any

from pyspark.errors import PySparkException

_SHARED_SCANS = (
    r"FileScan|PhotonScan|LocalTableScan|InMemoryTableScan|Scan (ExistingRDD|OneRow|JDBCRelation|hive)"
)


def reuses_shuffle(rows: Any) -> bool:
    """Whether two uses of a DataFrame in one query share its shuffle, and so one reading of its source.

    Spark shares it between plans that it finds equal, and many connectors never equal themselves. A Connect
    client cannot ask, so it trusts only the scans that are known to.
    """
    with suppress(PySparkException):  # a service may hide the setting, and then it cannot be changed
        if rows.sparkSession.conf.get("spark.sql.exchange.reuse").lower() != "true":
            return False
    if hasattr(rows, "_jdf"):
        uses = rows.union(rows)._jdf.queryExecution().sparkPlan().children()
        return uses.size() != 2 or uses.apply(0).sameResult(uses.apply(1))  # an empty input leaves no union
    scans = re.findall(r"^[\s:+\-*()\d]*(\w*Scan\b.*)", rows._explain_string(), re.MULTILINE)
    return all(re.match(_SHARED_SCANS, scan) for scan in scans)
