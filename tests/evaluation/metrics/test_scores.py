import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from biorepro.evaluation import Design, Outcome, Predictions, calibration_curve, wilson_interval
from biorepro.evaluation.metrics._intervals import accuracy_interval, paired_test
from biorepro.evaluation.metrics._scores import score

TEST = Design("test", 1, 1)


def predictions(truth, predicted, proba=None, fold=0):
    n = len(truth)
    return Predictions(
        row=np.arange(n),
        fold=np.broadcast_to(fold, n),
        repeat=np.zeros(n, int),
        truth=np.asarray(truth),
        predicted=np.asarray(predicted),
        proba=np.full((n, 2), np.nan) if proba is None else proba,
    )


def right_where(correct, **rest):
    return predictions(np.ones(len(correct), int), np.asarray(correct, int), **rest)


def test_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    y = rng.choice(3, 200, p=[0.5, 0.3, 0.2])
    votes = rng.integers(1, 5, (200, 3)) + 2 * np.eye(3)[y]  # with many ties
    proba = votes / votes.sum(axis=1, keepdims=True)
    said = proba.argmax(axis=1)
    found = score(predictions(y, said, proba), np.arange(200), TEST, positive=2)
    expected = {
        "accuracy": metrics.accuracy_score(y, said),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, said),
        "precision": metrics.precision_score(y, said, average="weighted"),
        "recall": metrics.recall_score(y, said, average="weighted"),
        "mcc": metrics.matthews_corrcoef(y, said),
        "auc": metrics.roc_auc_score(y, proba, multi_class="ovr"),
        "sensitivity": metrics.recall_score(y == 2, said == 2),
        "specificity": metrics.recall_score(y != 2, said != 2),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("right", [0, 7, 20])
def test_wilson_equals_scipys(right):
    expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
    assert wilson_interval(right / 20, 20) == pytest.approx(tuple(expected))


def test_repeated_folds_take_the_nadeau_bengio_variance():
    shares = np.array([0.6, 0.7, 0.8, 0.9, 0.5])
    correct = (np.arange(100) < 100 * shares[:, None]).ravel()
    scored = right_where(correct, fold=np.repeat(np.arange(5), 100))
    half = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 1 / 4) * shares.var(ddof=1))
    found = accuracy_interval(scored, np.arange(500), Design("kfold", 5, 1))
    assert found == pytest.approx((0.7 - half, 0.7 + half))


def test_a_perfect_score_on_few_patients_keeps_a_wide_interval():
    found = accuracy_interval(right_where([1] * 300), np.arange(300) // 30, TEST)
    assert found == pytest.approx(wilson_interval(1.0, 10))


def test_more_seeds_do_not_increase_n():
    scored = predictions([0, 1] * 10, [0, 1, 1, 1] * 5)
    one = Outcome(design=TEST, grouped=True, tasks={"overall": scored}, summaries=[])
    alone, joined = (
        score(Outcome.join([one] * k).tasks["overall"], np.arange(20), TEST, 1) for k in (1, 3)
    )
    assert joined == pytest.approx(alone)


@pytest.mark.parametrize(("wins", "losses"), [(9, 2), (4, 0), (0, 0), (90, 60)])
def test_the_paired_test_on_single_samples_is_mcnemars(wins, losses):
    ours = right_where([1] * wins + [0] * losses + [1] * 30)
    theirs = right_where([0] * wins + [1] * losses + [1] * 30)
    n = wins + losses + 30
    gain, (low, high), p_value = paired_test(ours, theirs, np.arange(n), TEST)
    assert low < gain == pytest.approx((wins - losses) / n)
    assert gain < high
    exact = stats.binomtest(wins, wins + losses).pvalue if wins else 1
    assert p_value == pytest.approx(exact, abs=0.008)


def test_many_rows_of_one_patient_are_one_piece_of_evidence():
    ours, theirs = right_where([1] * 200), right_where([0] * 20 + [1] * 180)
    assert paired_test(ours, theirs, np.arange(200) // 20, TEST)[2] == 1


def test_calibration_sets_stated_against_observed():
    proba = np.array([[0.9, 0.1]] * 4 + [[0.2, 0.8]] * 2)
    curve = calibration_curve(predictions([0, 0, 0, 1, 1, 1], proba.argmax(axis=1), proba), 1)
    assert curve == pytest.approx(np.array([[0.1, 0.25, 4], [0.8, 1, 2]]))


def test_steady_folds_cannot_make_a_dozen_patients_conclusive():
    fold = np.arange(12) % 5
    ours, theirs = right_where([1] * 12, fold=fold), right_where([0] * 6 + [1] * 6, fold=fold)
    assert paired_test(ours, theirs, np.arange(12), Design("kfold", 5, 1))[2] >= 0.028
