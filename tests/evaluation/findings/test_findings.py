import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from biorepro.evaluation import Design, Study
from biorepro.methods import PanelClassifier, TwoStageClassifier


@pytest.fixture
def two_markers(make_dataset):
    y = np.arange(200) % 2
    return make_dataset(np.random.default_rng(0).normal(np.outer(y, [0, 2, 0, 1, 0])), y)


@pytest.mark.parametrize("study", [Study(positive="c1"), Study(normal="c0"), Study()])
def test_a_level_of_cases_alone_is_scored_against_all_controls(given, study):
    y, risk = np.arange(80) % 2, np.random.default_rng(0).random(80)
    stage, sex = np.array(["", "I", "", "II"] * 20), np.array(list("ffmm" * 20))
    found = given(y, risk, study, subgroups={"stage": list(stage), "sex": list(sex)}).subgroups
    expected = {"I": stage != "II", "II": stage != "I", "f": sex == "f", "m": sex == "m"}
    assert [part.against_controls for part in found] == [True, True, False, False]
    assert {part.level: part.card.estimates["auc"].value for part in found} == pytest.approx(
        {level: roc_auc_score(y[rows], risk[rows]) for level, rows in expected.items()}
    )


def test_a_subgroup_sets_the_positive_class_against_the_rest(given):
    y, proba = np.arange(60) % 3, np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    kind = {"kind": ["", "benign", "late"] * 20}
    benign, late = given(y, proba, Study(positive="c2"), subgroups=kind).subgroups
    assert late.card.estimates["auc"].value == pytest.approx(roc_auc_score(y == 2, proba[:, 2]))
    specificity = np.mean(proba[y == 1].argmax(axis=1) != 2)
    assert benign.card.estimates["specificity"].value == pytest.approx(specificity)
    assert set(benign.card.estimates) == {"accuracy", "specificity"}


def test_synthetic_rows_belong_to_no_subgroup(make_dataset, run):
    y, X = np.repeat([0, 1, 2], [10, 20, 30]), np.random.default_rng(0).normal(size=(60, 2))
    data = make_dataset(X, y, subgroups={"sex": list("fm" * 30)})
    stages = TwoStageClassifier(LogisticRegression())
    found = run(data, stages, Study(normal="c0"), normal="c0", oversample_first=True)
    assert found.headline.row.card.n > 60
    assert {part.level: part.card.n for part in found.subgroups} == {"f": 30, "m": 30}


def test_a_left_out_batch_is_scored_by_a_model_that_saw_neither_it_nor_its_patients(
    make_dataset, run
):
    patient, site = np.arange(120) // 2, np.repeat(["a", "b", "c", "b"], [39, 41, 38, 2])
    y, X = patient % 2, np.random.default_rng(0).normal(size=(120, 2))
    data = make_dataset(X, y, batches={"site": list(site)}, groups=list(map(str, patient)))
    for part in (found := run(data, LogisticRegression()).left_out):
        held = site == part.level
        train = ~np.isin(patient, patient[held])
        said = LogisticRegression().fit(X[train], y[train]).predict(X[held])
        weight = 1 / np.bincount(patient[held])[patient[held]]
        expected = np.average(said == y[held], weights=weight)
        assert part.card.estimates["accuracy"].value == pytest.approx(expected)
    assert [part.level for part in found] == ["a", "b", "c"]


def test_the_only_batch_of_a_class_is_not_left_out(make_dataset, run):
    y, X = np.repeat([0, 1, 1], 20), np.random.default_rng(0).normal(size=(60, 2))
    data = make_dataset(X, y, batches={"site": ["a"] * 40 + ["b"] * 20})
    assert [part.level for part in run(data, LogisticRegression()).left_out] == ["b"]


def test_the_extra_fits_change_no_prediction(two_markers, run):
    plain, examined = (run(two_markers, PanelClassifier(), examine=flag) for flag in (False, True))
    assert plain.rows[0].scores == examined.rows[0].scores
    assert not plain.importances


@pytest.mark.parametrize("design", [Design("kfold", 5, 2), Design("loo")], ids=lambda d: d.kind)
def test_importance_finds_the_features_that_tell(two_markers, run, design):
    found = run(two_markers, KNeighborsClassifier(15), design=design).importances
    strong, weak, *rest = found
    assert (strong.name, weak.name) == ("x1", "x3")
    assert strong.loss.low > weak.loss.high > weak.loss.low > 0
    assert [item.loss.value for item in rest] == pytest.approx([0, 0, 0], abs=0.01)


def test_in_wide_data_alike_features_are_swapped_together(make_dataset, run):
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    X = rng.normal(size=(80, 300))
    X[:, :20] = rng.normal(2 * y)[:, None] + 0.1 * X[:, :20]
    first, second, *_ = run(make_dataset(X, y), LogisticRegression()).importances
    assert first.column < 20
    assert first.n_alike == 19
    assert first.loss.low > second.loss.high


def test_what_a_model_learnt_from_wide_noise_has_no_importance(make_dataset, run):
    X = np.random.default_rng(0).normal(size=(80, 1000))
    found = run(make_dataset(X, np.arange(80) % 2), LogisticRegression()).importances
    assert not [item for item in found if item.loss.low > 0.005]


def test_a_panels_curve_rises_with_the_markers_that_tell(two_markers, run):
    panel = run(two_markers, PanelClassifier(), examine=False).panel
    assert list(panel.auc) == [1, 2, 3, 4, 5]
    assert panel.auc[1].value == pytest.approx(
        roc_auc_score(two_markers.y, two_markers.X[:, 1]), abs=0.02
    )
    assert panel.auc[2].value > panel.auc[1].value
    assert panel.chosen["x1"] == 1


def test_held_out_answers_are_averaged_over_the_repeats(make_dataset, run):
    y = np.append(np.arange(39) % 2, -1)
    X = np.random.default_rng(0).normal(y[:, None], size=(40, 2))
    data = make_dataset(X, y, groups=[f"p{i % 20}" for i in range(40)])
    result = run(data, LogisticRegression(), design=Design("kfold", 4, 3))
    held, scored = result.heldout, result.rows[0].predictions
    assert (held.samples, held.patients) == (data.names[:39], data.groups[:39])
    for i in range(39):
        assert held.proba[i] == pytest.approx(scored.proba[scored.row == i].mean(axis=0))
        assert held.predicted[i] == f"c{round(scored.predicted[scored.row == i].mean())}"


def test_flipped_labels_lead_the_review(make_dataset, run):
    rng, truth = np.random.default_rng(0), np.arange(400) % 4
    X, y, flipped = rng.normal(3 * np.eye(4)[truth]), truth.copy(), rng.choice(400, 20, False)
    y[flipped] = (y[flipped] + rng.integers(1, 4, 20)) % 4
    review = run(make_dataset(X, y), LogisticRegression(), examine=False).review
    assert np.isin(flipped, [doubt.row for doubt in review[:40]]).mean() >= 0.85
    assert review[0].predicted == f"c{truth[review[0].row]}" != review[0].actual
