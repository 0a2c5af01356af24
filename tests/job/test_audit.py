import json
from pathlib import Path

import pytest

import fuzzyspark as fs
from fuzzyspark.job.cli import main


@pytest.mark.long
def test_the_audit_uses_the_frozen_weights_of_an_updated_index(classic):
    def table(*names):
        return classic.createDataFrame([(name,) for name in names], "name string")

    index = fs.build_index(
        table("Acme Trading", "Bolt"), fs.Text("name", metric="tfidf"), str(Path("i").absolute())
    )
    index.update(table(*(f"{n} Trading" for n in range(30))))  # counted afresh, "Trading" would weigh little
    Path("left.csv").write_text("name\nAcme\nBolt\n")
    assert (
        main(
            ["join", "left.csv", "i", "--on=name", "--metric=tfidf", "--out=out", "--set=checks.audit_rows=5"]
        )
        == 0
    )
    summary = json.loads(Path("out/_summary.json").read_text())
    assert summary["audit"]["true_pairs"] == summary["rows"]["pairs"] == 1
