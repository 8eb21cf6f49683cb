import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro.report import confusion_svg
from biorepro.report.charts._axes import Axis
from biorepro.report.charts._charts import Curve, Heading, line_chart, row_chart
from biorepro.report.charts._lettering import text_width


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


LONG_NAMES = [
    *(f"Invasive ductal carcinoma, grade {grade}, of no special type" for grade in "123"),
    "浸润性导管癌伴有神经内分泌分化以及淋巴结转移第三期",
]


@pytest.mark.parametrize(
    "draw",
    [
        lambda names, x: confusion_svg(names, [[1] * 4] * 4, "t"),
        lambda names, x: row_chart("bars", Heading("t"), [(n, {0: [1]}) for n in names], x),
        lambda names, x: line_chart(Heading("t"), [Curve(n, [(0, 0)]) for n in names], x, x),
    ],
)
def test_long_names_stay_whole_and_inside_the_figure(draw):
    found = texts(draw(LONG_NAMES, Axis.around("x", [0, 1])))
    letters = "".join(text.text for text in found).replace(" ", "")
    assert all(name.replace(" ", "") in letters for name in LONG_NAMES)
    for text in found:
        if text.get("text-anchor") == "end":
            assert float(text.get("x")) >= text_width(text.text)


def test_a_matrix_gives_totals_and_shares():
    words = {text.text for text in texts(confusion_svg("ab", [[17, 3], [2, 38]], "t"))}
    assert {"20", "40", "19", "41", "85.0%", "5.0%"} <= words


def test_labels_of_close_points_stand_on_different_lines():
    x = Axis.around("m/z", [0, 1000])
    labels = [(500, 1, "500.1"), (505, 1, "505.1"), (900, 1, "900.1")]
    svg = line_chart(Heading("t"), [Curve("a", [(0, 0)])], x, x, labels=labels)
    y = {text.text: text.get("y") for text in texts(svg)}
    assert y["500.1"] == y["900.1"] != y["505.1"]
