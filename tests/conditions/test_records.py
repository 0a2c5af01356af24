"""`AnyOf`, soft gates, and `Text` on several columns or an array, through each feature."""

import random
import tomllib

import pytest

import fuzzyspark as fs
from fuzzyspark.options.join import JoinOptions
from tests.search.harness import families
from tests.spark.harness import check, frame, small_tiles

SCHEMA = "id int, first string, last string, aliases array<string>, email string, phone string"
PEOPLE = [
    (1, "Ada", "King", ["Augusta Byron", "Ada Lovelace"], "ada@example.com", "111"),
    (2, "King", "Ada", [], None, "222"),
    (3, None, "Babbage", [None, " "], "ada@example.com", "111"),
    (4, "Ada", "Lovelace", None, "other@example.com", None),
]
RULE = [
    fs.AnyOf(fs.person(["first", "last"], "aliases", threshold=0.9), fs.Exact("phone"), name="who", weight=3),
    fs.Exact("email", soft=True, missing=0.5),
]
BY_RULE = [(1, 1, 1), (1, 3, 1), (2, 2, 0.875), (3, 1, 1), (3, 3, 1), (4, 1, 0.75)]


@pytest.fixture(scope="module")
def people(spark):
    return frame(spark, PEOPLE, SCHEMA)


def pairs(left, right, on=None, **options):
    return sorted(fs.fuzzy_join(left, right, on, **options).select("id", "id_right", "similarity").collect())


def test_joined_columns_find_swapped_names_and_leave_nulls_out(people):
    found = pairs(people, people, fs.Text(["first", "last"]), threshold=1)
    assert [pair[:2] for pair in found] == [(1, 1), (1, 2), (2, 1), (2, 2), (3, 3), (4, 4)]


@pytest.mark.long
def test_a_rule_gives_the_same_from_a_table_an_index_an_estimate_and_tune(spark, people, tmp_path):
    assert pairs(people, people, RULE, threshold=0.7) == BY_RULE
    fs.build_index(people, RULE, tmp_path)
    index = fs.load_index(spark, tmp_path)
    assert pairs(people, index, threshold=0.7) == BY_RULE
    assert fs.estimate(people, index, threshold=0.7).matches == len(BY_RULE)
    tuning = fs.tune(people, index)
    assert tuning.curve.output_rows[[0.7, 0.8, 0.9]].tolist() == [6, 5, 4]
    assert "left: first + last" in tuning.list_doubtful(0.8).columns


def test_details_overrides_and_explanations(people):
    ours, theirs = (dict(zip(people.columns, PEOPLE[n], strict=True)) for n in (3, 0))
    assert fs.explain_pair(ours, theirs, RULE, threshold=0.7).similarity == 0.75
    assert fs.explain_pair(ours, theirs, RULE).conditions[1].result == "scores 0: the values differ"
    assert fs.explain_pair(ours, theirs, RULE).conditions[0].result == "holds by first (name)"
    assert "for phone, a value is missing" in fs.explain_pair(ours | {"last": "X"}, theirs, RULE).reason
    found = fs.fuzzy_join(
        people.where("id = 4"), people, RULE, overrides=[(ours, theirs, True)], details=True
    )
    ((similarity, details),) = found.select("similarity", "details").collect()
    assert (similarity, [each.result for each in details]) == (1, ["held", "failed"])


def test_grouping(people):
    on = fs.AnyOf(fs.Text(["first", "last"], threshold=1), fs.Text("aliases"), fs.Exact("email"))
    groups = {row.id: row.group_id for row in fs.fuzzy_group(people, on, linkage="connected").collect()}
    assert groups[1] == groups[2] == groups[3] != groups[4]


@pytest.mark.parametrize("keep", ["all", 2])
def test_many_tiles_equal_the_oracle(spark, keep):
    rng, sides = random.Random(0), []
    for words in families(0, 40, (4, 7), "abc", roots=9):
        some = lambda words=words: rng.choice([*words, None, None])  # noqa: E731
        sides.append(
            [
                {
                    "id": n,
                    "a": some(),
                    "b": some(),
                    "l": [some() for _ in range(n % 4)],
                    "e": rng.choice(["x", "y", None]),
                }
                for n in range(40)
            ]
        )
    on = [
        fs.AnyOf(fs.Text("a", "l", metric="tfidf", threshold=0.6), fs.Exact("b"), missing=0.5),
        fs.Text(["a", "b"], weight=0.5),
        fs.Exact("e", soft=True, missing="skip", weight=0.3),
    ]
    schema = "id int, a string, b string, l array<string>, e string"
    with small_tiles(4000):
        assert (
            check(
                spark,
                *sides,
                schema,
                on=on,
                threshold=0.6,
                keep=keep,
                ties="first" if keep == "all" else "all",
            )
            > 20
        )


def test_a_config_says_the_same():
    config = """on = [
        { kind = "any_of", name = "who", weight = 3, on = [
            { kind = "person", left = ["first", "last"], right = "aliases", threshold = 0.9 },
            { kind = "exact", left = "phone" },
        ] },
        { kind = "exact", left = "email", soft = true, missing = 0.5 },
    ]"""
    options = JoinOptions(**tomllib.loads(config))
    assert options == JoinOptions(on=RULE) == JoinOptions(**options.model_dump(mode="json"))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (fs.AnyOf, "at least one"),
        (lambda: fs.AnyOf(fs.Text("a", missing="skip")), "no weight, missing or soft of its own"),
        (lambda: fs.AnyOf(3), "Condition"),
        (lambda: fs.Text("a", soft=True), "soft is for gates"),
        (lambda: fs.Exact(["a", "b"]), "only Text and presets take a list"),
        (lambda: fs.Date("a", within_days=1, date_format="dd/MM/yyyy"), "^date_format: .*%d/%m/%Y"),
        (lambda: fs.Text([]), "a list of names"),
        (lambda: JoinOptions(on=[fs.AnyOf(*"abcd", name=str(n)) for n in range(6)]), "4,096 combinations"),
    ],
)
def test_a_mistake_names_its_fix(build, message):
    with pytest.raises(fs.ConfigError, match=message):
        build()


@pytest.mark.parametrize(
    "on", [fs.Text(["first", "aliases"]), fs.Text(["first", "id"]), fs.Phonetic("aliases")]
)
def test_only_a_lone_text_column_may_be_an_array(people, on):
    with pytest.raises(fs.ConfigError, match="must be text"):
        fs.fuzzy_join(people, people, on)
