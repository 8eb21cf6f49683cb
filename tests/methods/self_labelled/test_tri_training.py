from fractions import Fraction as F
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biorepro.methods.core._columns import Columns
from biorepro.methods.self_labelled._base import Task
from biorepro.methods.self_labelled._tri_training import Record, _teach


@pytest.mark.parametrize(
    ("before", "error", "offered", "taken"),
    [
        (Record(), F(0), 500, 500),  # no error, so no expected mistakes
        (Record(), F(0), 1, 0),  # l' starts at 1, which the offer must exceed
        (Record(), F(1, 10), 4, 4),  # l' = 1, and 0.4 < 0.5
        (Record(), F(1, 10), 5, 4),  # 0.5 is not below 0.5: sample 0.5 / 0.1 - 1
        (Record(), F(2, 5), 100, 6),  # l' = 0.4 / 0.1 + 1 = 5: sample ceil(2.5 / 0.4 - 1)
        (Record(F(1, 5), 50), F(1, 10), 50, 0),  # no more rows than last time
        (Record(F(1, 5), 50), F(1, 10), 300, 99),
        (Record(F(1, 5), 3), F(3, 20), 300, 0),  # l' = 3 is not above 0.15 / 0.05
    ],
)
def test_the_acceptance_rule_on_paper(before, error, offered, taken):
    assert before.accept(error, offered) == taken
    assert (before == Record(error, taken)) == (taken > 0)


@given(st.integers(0, 29), st.integers(1, 200), st.integers(0, 1000))
def test_an_accepted_set_is_larger_with_fewer_expected_mistakes(percent, size, offered):
    error = F(percent, 100)
    taken = Record(F(3, 10), size).accept(error, offered)
    assert taken == 0 or (size < taken <= offered and error * taken < F(3, 10) * size)


@pytest.mark.parametrize(
    ("second", "lesson", "error"),
    [
        ([0, 0, 1, 1, 1, 0], [[6, 1], [8, 0], [9, 0]], F(1, 5)),  # one mistake in five agreed rows
        ([1, 1, 0, 0, 0, 0], [], F(1, 2)),  # no agreed row
        ([1, 1, 1, 1, 0, 0], [], F(1, 2)),  # one mistake in two
    ],
)
def test_the_error_and_the_offer_count_only_agreed_rows(second, lesson, error):
    y = np.array([0, 0, 0, 1, 1, 1, -1, -1, -1, -1])
    task = Task(np.zeros((10, 1)), y, Columns(1), 2, np.random.RandomState(0))
    teachers = [
        SimpleNamespace(on_labeled=np.eye(2)[labeled], on_unlabeled=np.eye(2)[unlabeled])
        for labeled, unlabeled in [([0, 0, 1, 1, 1, 1], [1, 1, 0, 0]), (second, [1, 0, 0, 0])]
    ]
    record = Record(F(1, 2), 2)
    assert _teach(task, *teachers, record).tolist() == lesson
    assert record.error == error
