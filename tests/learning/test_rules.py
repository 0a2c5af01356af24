import numpy as np
import pytest

import fuzzyspark as fs
from fuzzyspark.learning.label_tables import read_marked_pairs
from fuzzyspark.options.join import JoinOptions
from fuzzyspark.options.probability import Probability
from fuzzyspark.tuning.logistic import correct_probability

RULE = fs.Rule(
    on=[
        fs.company('the "name"\n', "name", weight=2, threshold=0.3),
        fs.Text(["a", "b"], "c", metric=fs.TfIdf(q=2), normalize=None, missing=0.25),
        fs.AnyOf(fs.person("x"), fs.Exact("y")),
        fs.Date("day", within_days=3, soft=True, date_format=("%d/%m/%Y", None)),
        fs.Exact("zip", normalize=fs.Normalizer(ignore="-")),
    ],
    threshold=0.6,
    probability={"midpoint": 0.6, "slope": 20},
)


def test_a_rule_comes_back_from_its_file(tmp_path):
    RULE.save(path := tmp_path / "rule.toml")
    assert fs.load_rule(path) == RULE
    assert 'kind = "company"' in path.read_text()
    assert len(path.read_text()) < 1500


def test_saving_replaces_only_a_rule(tmp_path):
    (tmp_path / "job.toml").write_text("[join]")
    with pytest.raises(fs.ConfigError, match="not a saved rule"):
        RULE.save(tmp_path / "job.toml")
    with pytest.raises(fs.ConfigError, match="holds no rule"):
        fs.load_rule(tmp_path / "job.toml")


def test_its_threshold_is_only_the_default():
    assert [JoinOptions(on=RULE, threshold=each).lowest_similarity for each in (None, 0.7)] == [0.6, 0.7]
    assert JoinOptions(on=RULE, bands={"yes": 0.5}, bands_by="probability").lowest_similarity == 0.6


def test_few_labels_move_the_curve_little_and_many_much():
    curve, scores = Probability(midpoint=0.5, slope=20), np.linspace(0.4, 0.8, 400)
    few, many = (correct_probability(curve, each, each > 0.65).midpoint for each in (scores[::100], scores))
    assert 0.5 < few < 0.55 < 0.62 < many < 0.66


@pytest.mark.parametrize(
    "text", ["left_id,right_id\n1,2", "Order_ID;account id\n1;2", "id_r,match,id_l,note\n2,Yes,1,x\n4,,3,y"]
)
def test_pairs_of_ids_under_any_usual_headings(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    marks = read_marked_pairs(
        tmp_path / "a.csv", {"left": ["order_id", "name"], "right": ["account_id", "name"]}
    )
    assert marks == {((("order_id", "1"),), (("account_id", "2"),)): True}


def test_a_misspelt_key_is_not_passed_over(tmp_path):
    (tmp_path / "rule.toml").write_text(RULE.to_toml().replace("threshold = 0.6", "treshold = 0.6\nkeep = 2"))
    with pytest.raises(fs.ConfigError, match="Did you mean 'threshold'"):
        fs.load_rule(tmp_path / "rule.toml")


def test_rejections_alone_raise_the_curve_and_matches_alone_leave_it():
    curve, scores = Probability(midpoint=0.5, slope=20), np.linspace(0.45, 0.7, 100)
    assert correct_probability(curve, scores, scores > 1).midpoint > 0.65
    assert correct_probability(curve, scores, scores > 0) == curve
