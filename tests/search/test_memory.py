"""A worker's memory does not grow with the number of candidates or matches."""

import subprocess
import sys

import pytest

DENSE = """
import sys
import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.scoring.plan import Plan
from fuzzyspark.search.matcher import Matcher

names = [f"international trading {n:04}" for n in range(4500)]
plan = Plan.of(JoinOptions(on=fs.Text("a", metric=sys.argv[1]), threshold=0.7))
print(sum(len(found.i) for found in Matcher(plan, [names], [names]).match()))
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("metric", ["levenshtein", pytest.param("jaro_winkler", marks=pytest.mark.slow)])
@pytest.mark.long
def test_twenty_million_matches_fit_in_well_under_a_gigabyte(metric):
    run = subprocess.run([sys.executable, "-c", DENSE, metric], capture_output=True, text=True, check=True)
    matches, kilobytes = map(int, run.stdout.split())
    assert matches == 4500 * 4500
    assert kilobytes < 750_000
