"""Random tables with missing values, and random conditions on them."""

import datetime

from hypothesis import strategies as st

import fuzzyspark as fs

COLUMNS = {
    "a": st.text("abc ", max_size=7),
    "b": st.text("aB1 2-.0", max_size=6),
    "c": st.sampled_from(["Smith", "Smyth", "Schmidt", "Catz", "Katz", "北方", "Jo Smith", " "]),
    "l": st.lists(st.one_of(st.text("abc ", max_size=5), st.none()), max_size=3),
    "e": st.sampled_from(["x", "X", "y", ""]),
    "n": st.sampled_from(
        [0, -0.0, 1, 1.1, 1.0, 0.9, -1, 2, 100, 90, 1e300, float("nan"), 1234567.89, 1234567.79]
    ),
    "d": st.dates(datetime.date(1969, 12, 28), datetime.date(1970, 1, 5)),
    "lat": st.sampled_from([90.0, 89.95, -90.0, 0.0, 0.05]),
    "lon": st.sampled_from([180.0, -180.0, 179.97, -179.97, 0.0, 0.03]),
}
row = st.fixed_dictionaries(
    {name: st.one_of(values, values, values, st.none()) for name, values in COLUMNS.items()}
)
table = st.lists(row, min_size=4, max_size=14)

missing = st.sampled_from(["fail", "skip", "skip", 0, 0.6, 1])
gate = {"missing": missing, "weight": st.sampled_from([0, 0, 0.1, 2]), "soft": st.booleans()}


def text(*columns):
    shared = {
        "missing": missing,
        "weight": st.sampled_from([1, 1, 0.2, 3, 0]),
        "numbers": st.sampled_from(["ignore", "agree"]),
    }
    metric = st.sampled_from(["any_order", "levenshtein", "jaro_winkler", "token_set", "tfidf", "jaccard"])
    return st.one_of(
        st.builds(
            fs.Text,
            *map(st.just, columns),
            metric=metric,
            threshold=st.sampled_from([None, None, 0.5]),
            **shared,
        ),
        st.builds(fs.Text, *map(st.just, columns), max_distance=st.sampled_from([1, 2, 6]), **shared),
    )


def number(**limit):
    return st.builds(fs.Number, st.just("n"), **limit, **gate)


EACH_CONDITION = {
    "text": text("a"),
    "second text": text("b"),
    "exact": st.builds(fs.Exact, st.just("e"), normalize=st.sampled_from([None, fs.Normalizer()]), **gate),
    "different": st.builds(fs.Different, st.just("e"), name=st.just("other"), **gate),
    "phonetic": st.builds(
        fs.Phonetic,
        st.just("c"),
        code=st.sampled_from(["double_metaphone", "soundex", "refined_soundex", "metaphone", "nysiis"]),
        **gate,
    ),
    "number": number(within=st.sampled_from([0, 0.1, 1, 10]))
    | number(
        within_percent=st.sampled_from([0, 10, 50, 100, 250]),
        relative_to=st.sampled_from([None, "left", "right"]),
    ),
    "date": st.builds(fs.Date, st.just("d"), within_days=st.sampled_from([0, 1, 2.5]), **gate),
    "geo": st.builds(fs.Geo, st.just(("lat", "lon")), within_km=st.sampled_from([0, 7, 12, 30_000]), **gate),
}
EACH_CONDITION |= {
    "joined": text(("c", "a"), ("a", "c")).map(lambda each: each.replace(name="joined")),
    "array": (text("a", "l") | text("l", "a") | text("l")).map(lambda each: each.replace(name="array")),
}


def as_part(condition):
    return condition.replace(
        soft=False, missing="fail", weight=type(condition).model_fields["weight"].default
    )


parts = st.lists(st.one_of(*EACH_CONDITION.values()).map(as_part), min_size=1, max_size=3)
for name in ("any of", "second any of"):
    EACH_CONDITION[name] = st.builds(
        lambda on, **options: fs.AnyOf(*on, **options),
        parts,
        name=st.just(name),
        missing=missing,
        weight=st.sampled_from([1, 1, 0, 2]),
    )
conditions = st.lists(
    st.sampled_from(["text", "second text", "text", "second text", *EACH_CONDITION]),
    min_size=1,
    max_size=4,
    unique=True,
).flatmap(lambda names: st.tuples(*(EACH_CONDITION[name] for name in names)))
thresholds = st.sampled_from([None, 0, 0.3, 0.5, 0.75])
blocks = st.lists(
    st.sampled_from([fs.PhoneticKey("c"), fs.PrefixKey("a", length=1), fs.QGramKey("a", q=2, prefix=2)]),
    max_size=3,
)
