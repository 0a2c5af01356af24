"""A column holds the same strings in each of its forms."""

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from fuzzyspark.text import strings
from fuzzyspark.text.strings import Texts

values = st.lists(st.text("a é北😀\0\udcff", max_size=6), max_size=8)


def encode(texts):
    return [each.encode("utf-8", "surrogateescape") for each in texts]


FORMS = [
    Texts,
    lambda texts: Texts.of_points(Texts(texts).points.copy(), Texts(texts).offsets),
    lambda texts: Texts.of_bytes(pa.array([b"cut off", *encode(texts)], pa.binary())[1:]),
]
forms = st.sampled_from(FORMS)


def assert_holds(column, texts):
    assert column.to_bytes().to_pylist() == encode(texts)
    assert column.points.tolist() == [ord(char) for each in texts for char in each]
    assert column.lengths.tolist() == np.diff(column.offsets).tolist() == list(map(len, texts))
    assert column.strings.tolist() == texts
    assert len(column) == len(texts)


@given(forms, forms, values, values, st.data())
def test_every_form_gives_the_same_strings(form, other, texts, more, data):
    rows = np.array(data.draw(st.lists(st.sampled_from(range(len(texts))))) if texts else [], np.int64)
    assert_holds(form(texts), texts)
    assert_holds(form(texts).cut(1, 4), texts[1:4])
    assert_holds(Texts.concat([form(texts), other(more)]), texts + more)
    assert_holds(form(texts).take(rows), [texts[row] for row in rows])
    assert_holds(form(texts).gather(rows), [texts[row] for row in rows])
    new = dict(zip(dict.fromkeys(rows.tolist()), more, strict=False))
    patched = form(texts).patch(np.array(list(new), np.int64), other(list(new.values())))
    assert_holds(patched, [new.get(row, each) for row, each in enumerate(texts)])


def test_a_few_picked_rows_leave_the_others_packed():
    texts = [f"name {n}" for n in range(10 * strings._NARROWING)]
    for form in FORMS[1:]:
        column = form(texts)
        assert column.pick(np.array([7, 3, 7])).tolist() == ["name 7", "name 3", "name 7"]
        assert not column.has_strings
        assert column.pick(np.arange(len(texts))).tolist() == texts
        assert column.has_strings
