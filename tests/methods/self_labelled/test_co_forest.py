import numpy as np
import pytest

from biorepro.methods import CoForestClassifier
from biorepro.methods.self_labelled._co_forest import Record, out_of_bag_error


@pytest.mark.parametrize(
    ("error", "size"), [(0.5, 0), (0.25, 199), (0.3, 166), (0.01, 900), (0, 900)]
)
def test_the_sample_stays_below_the_last_expected_mistakes(error, size):
    assert Record(0.5, 100).sample_size(error, 900) == size


@pytest.mark.parametrize(
    ("confidence", "after"),
    [
        ([1] * 4, Record(0.5, 4)),  # no more rows than W'
        ([1] * 8, Record(0.5, 4)),  # 0.25 x 8 is not below 0.5 x 4
        ([0.875] * 8, Record(0.25, 7)),
    ],
)
def test_the_acceptance_rule_on_paper(confidence, after):
    record = Record(0.5, 4)
    assert record.accept(0.25, np.array(confidence)) == (after.error == 0.25)
    assert record == after


def test_the_error_counts_rows_that_are_out_of_bag_and_sure():
    probas = np.eye(2)[[[0, 1, 0, 1], [1, 1, 1, 1]]]
    # Right by the one tree that did not see it; wrong; a split vote; seen by both.
    unseen = np.array([[1, 1, 1, 0], [0, 1, 1, 0]], dtype=bool)
    assert out_of_bag_error(probas, unseen, np.zeros(4), 0.75) == 0.5
    assert out_of_bag_error(probas, np.zeros_like(unseen), np.zeros(4), 0.75) == 1


def test_a_node_tries_log2_of_the_columns_plus_one():
    forest = CoForestClassifier().fit(np.eye(16), np.arange(16) % 2)
    assert [tree.max_features_ for tree in forest.estimators_] == [5] * 6
