from pathlib import Path

import pytest

from fuzzyspark.errors import ConfigError
from fuzzyspark.job.cli import main
from fuzzyspark.job.join_config import JoinConfig
from fuzzyspark.job.redaction import Secrets
from fuzzyspark.options.toml_files import read_tables


def load(*settings, secrets=None, **changes):
    tables = {
        "left": {"path": "a.csv"},
        "right": {"path": "b.parquet"},
        "join": {"on": [{"left": "name"}]},
        "output": {"path": "out"},
    }
    return JoinConfig.load(tables | changes, settings, secrets or Secrets())


def test_all_mistakes_are_reported_together():
    with pytest.raises(ConfigError) as caught:
        load(
            "left.encodng=utf-8", "right.delimiter=;", "join.threshold=80", "output.mode=append", "chekcs.x=1"
        )
    expected = [
        "Did you mean 'encoding'",
        "applies only to csv",
        "write 0.8",
        "'overwrite'",
        "Did you mean 'checks'",
    ]
    assert len(caught.value.problems) == len(expected)
    assert all(part in str(caught.value) for part in expected)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["threshold"], "takes key=value"),
        (["join.on.3.metric=jaro"], "no such place"),
        (["left.table=t"], "not several"),
        (["left.encoding=utf-9"], "unknown encoding"),
        (["left.options.sep=;"], "its keys are encoding, delimiter"),
        (["output.format=xlsx"], "ends in .xlsx"),
        (["output.path=a.xlsx", 'output.partition_by=["a"]'], "neither options nor partition_by"),
        (["split.partial.path=p"], "unknown verdict 'partial'"),
        (["split.unmatched.path=p", "join.how=anti"], "split does not go with"),
        (["left.path=${FUZZYSPARK_UNSET}/a.csv"], "FUZZYSPARK_UNSET is not set"),
    ],
)
def test_mistakes(settings, message):
    with pytest.raises(ConfigError, match=message):
        load(*settings)


def test_set_reads_values_by_their_place():
    config = load(
        "join.on[0].threshold=0.9", "join.on.0.metric=jaro", 'left.select=["name"]', "output.path=2027_01",
        "right.options.a.b=1.10", "spark.sql.shuffle.partitions=7", spark={"ui": {"enabled": False}},
    )  # fmt: skip
    assert (config.join.on[0].threshold, config.join.on[0].metric.name) == (0.9, "jaro")
    assert (config.left.select, config.output.path, config.right.options) == (
        ("name",),
        "2027_01",
        {"a.b": "1.10"},
    )
    assert config.spark == {"spark.ui.enabled": "false", "spark.sql.shuffle.partitions": "7"}


def test_variables(monkeypatch):
    monkeypatch.setenv("DAY", "2027-01-02")
    monkeypatch.setenv("LIMIT", "0.9")
    config = load("left.path=${DAY}/${NO_SUCH:-a}$${x}.csv", "join.threshold=${LIMIT}")
    assert (config.left.path, config.join.threshold) == ("2027-01-02/a${x}.csv", 0.9)


@pytest.mark.parametrize(
    "place",
    [
        {"url": "jdbc:postgresql://db/x", "options": {"password": "hunter22"}},
        {"url": "jdbc:postgresql://db/x", "options": {"sfPassword": "hunter22"}},
        {"url": "jdbc:postgresql://db/x", "options": {"anything": "${PLAIN}"}},
        {"url": "jdbc:postgresql://db/x?user=u&password=hunter22&ssl=true"},
        {"url": "jdbc:sqlserver://db;PWD={a;hunter22};x=1"},
        {"url": "jdbc:mysql://u:hunter22@db/x"},
        {"url": "jdbc:oracle:thin:u/hunter22@db:1521:x"},
        {"format": "mongodb", "options": {"connection.uri": "mongodb://u:hunter22@db"}},
    ],
)
def test_secrets_are_hidden(place, monkeypatch):
    monkeypatch.setenv("PLAIN", "hunter22")
    secrets = Secrets()
    config = load(
        "spark.hadoop.fs.s3a.secret.key=wJalrXU", secrets=secrets, right=place | {"table": "cities"}
    )
    shown = str(secrets.hide(config.model_dump(mode="json")))
    assert ("hunter22" in shown, "wJalrXU" in shown, "cities" in shown, "db" in shown) == (
        False,
        False,
        True,
        True,
    )


@pytest.mark.parametrize("password", [918273, 9182.73, True, "918273"])
def test_a_password_of_any_type_is_hidden(password, monkeypatch):
    monkeypatch.setenv("OPTIONS", "{ password = 555666 }")
    secrets, table = Secrets(), {"url": "jdbc:x:y", "table": "t"}
    config = load(
        "output.options={ token = 777888, batchsize = 500 }",
        secrets=secrets,
        left=table | {"options": "${OPTIONS}"},
        right=table | {"options": {"password": password}},
        spark={"my": {"secret": password}},
    )
    shown = secrets.hide(config.model_dump(mode="json"))
    assert shown["left"]["options"] == shown["right"]["options"] == {"password": "***"}
    assert shown["output"]["options"] == {"token": "***", "batchsize": 500}
    assert shown["spark"] == {"spark.my.secret": "***"}
    assert secrets.hide(f"{password} 555666 777888") == "*** *** ***"


@pytest.mark.parametrize(
    "words",
    [
        ["right.options.password=918273"],
        ["a.toml", "--set", "left.path=a", "right.options.password=918273"],
        ["a.toml", "--set", "right.options={ password = [918273] }"],
        ["a.toml", "--set", "right.url=postgres://me:918273@db/x"],
    ],
)
def test_a_mistaken_setting_does_not_show_its_password(words, capsys):
    Path("a.toml").write_text("")
    with pytest.raises(SystemExit, match="2"):
        raise SystemExit(main(["run", *words]))
    assert "918273" not in capsys.readouterr().err


def test_a_split_takes_what_it_does_not_set_from_the_output():
    splits = {"unmatched": {"path": "a"}, "unmatched_right": {"path": "b", "escape_formulas": True}}
    outputs = load("output.escape_formulas=false", "output.mode=overwrite", split=splits).list_outputs()
    assert [each.escape_formulas for each in outputs.values()] == [False, False, True]
    assert {each.mode for each in outputs.values()} == {"overwrite"}


def test_a_config_saved_by_notepad_is_read_and_a_broken_one_is_placed():
    Path("a.toml").write_bytes(b'\xef\xbb\xbf[left]\r\npath = "a.csv"\r\n')
    assert read_tables("a.toml") == {"left": {"path": "a.csv"}}
    Path("a.toml").write_text("[left]\npath = a.csv\n")
    with pytest.raises(ConfigError, match="line 2"):
        read_tables("a.toml")
