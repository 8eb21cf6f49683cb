import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro.report import confusion_svg
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import Heading, row_chart


def texts(svg):
    return ElementTree.fromstring(svg).findall(".//{*}text")


@given(st.lists(st.floats(-1e12, 1e12).map(lambda v: round(v, 9)), min_size=1), st.booleans())
def test_an_axis_holds_its_values_under_a_few_distinct_ticks(values, whole):
    axis = Axis.around("x", values, whole=whole).between(0, 400)
    assert all(-0.01 <= axis(value) <= 400.01 for value in values)
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 9


@given(st.lists(st.floats(0, 1).map(lambda v: round(v, 6)), min_size=1))
def test_an_axis_of_shares_stays_within_0_and_100(values):
    ticks = Axis.around("x", values, share=True).ticks
    assert 0 <= float(ticks[0][1]) < float(ticks[-1][1]) <= 100


def test_an_interval_is_drawn_between_the_ticks_of_its_ends():
    x = Axis.around("Accuracy", [0.5, 1], share=True)
    svg = row_chart("intervals", Heading("t"), [("knn", {0: [0.8, 0.7, 0.9]})], x)
    at = {text.text: text.get("x") for text in texts(svg)}
    assert re.search(rf'"M{at["70"]} [\d.]+H{at["90"]}"', svg)
    assert re.search(rf'"M{at["80"]} [\d.]+m', svg)


def test_a_count_stands_in_its_true_row_and_its_predicted_column():
    found = texts(confusion_svg(["a", "b"], [[17, 3], [1, 19.5]], "kNN"))
    (row_a, column_a), (_, column_b) = ([t for t in found if t.text == name] for name in "ab")
    cells = {text.text: text for text in found}
    assert float(cells["3"].get("y")) == pytest.approx(float(row_a.get("y")), abs=6)
    assert (cells["3"].get("x"), cells["1"].get("x")) == (column_b.get("x"), column_a.get("x"))
    assert "19.5" in cells


@given(st.lists(st.text(), min_size=2, max_size=12), st.text())
def test_any_names_give_valid_svg_and_an_empty_class_is_no_error(classes, title):
    counts = [[i * j for j in range(len(classes))] for i in range(len(classes))]
    assert "Predicted class" in [text.text for text in texts(confusion_svg(classes, counts, title))]
