import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from biorepro.evaluation import Design, Finished, Plan, Setting, Study, Trials, evaluate


def cohort(*blocks):
    """Expand (count, class, answer, site) blocks."""
    counts, *columns = zip(*blocks, strict=True)
    return [np.repeat(column, counts).tolist() for column in columns]


def test_a_users_study_leads_with_balanced_accuracy_and_a_papers_with_accuracy(given):
    y, said = cohort((90, 0, 0), (9, 1, 0), (1, 1, 1))
    ours, papers = (given(y, said, Study(paper=paper)).headline for paper in ("", "Cited."))
    assert ours.text.startswith("balanced accuracy 55.0% (")
    assert papers.text.startswith("accuracy 91.0% (")
    assert [score.sensitivity.value for score in ours.row.card.classes] == [1, 0.1]
    assert ours.qualification == ""


def test_a_patient_with_many_rows_counts_once(given):
    y, said = cohort((60, 1, 1), (19, 1, 0), (20, 0, 0))
    headline = given(y, said, groups=["many"] * 60 + list(map(str, range(39)))).headline
    assert headline.metric == "balanced_accuracy_by_patient"
    assert headline.row.card.estimates["sensitivity"].value == pytest.approx(1 / 20)
    assert headline.estimate.value == headline.row.scores[headline.metric] == pytest.approx(0.525)
    assert headline.row.scores["sensitivity"] == pytest.approx(60 / 79)
    assert "By sample, the balanced accuracy is 88.0%" in headline.qualification


def test_cells_of_many_classes_from_one_patient_count_as_cells(given):
    y = np.arange(60) % 2
    headline = given(y, y, groups=[str(i // 6) for i in range(60)]).headline
    assert headline.metric == "balanced_accuracy"
    assert "balanced_accuracy_by_patient" not in headline.row.scores


def test_a_batch_that_goes_with_the_class_is_scored_within(given):
    y, said, site = cohort(
        *[(40, 0, 0, "a"), (6, 1, 0, "a"), (4, 1, 1, "a")],
        *[(5, 0, 1, "b"), (45, 1, 1, "b")],
        (30, 0, 0, "c"),
    )
    headline = given(y, said, batches={"site": site}).headline
    sensitivity, specificity = (10 * 0.4 + 5 * 1) / 15, (10 * 1 + 5 * 0) / 15
    assert headline.metric == "balanced_accuracy_within_batch"
    assert headline.estimate.value == pytest.approx((sensitivity + specificity) / 2)
    assert headline.row.card.estimates["sensitivity"].value == pytest.approx(sensitivity)
    assert headline.row.scores["balanced_accuracy"] == pytest.approx((70 / 75 + 49 / 55) / 2)
    assert "left out: 30 of 130 samples" in headline.qualification


def test_a_batch_that_does_not_go_with_the_class_leaves_the_headline_alone(given):
    y = np.arange(80) % 2
    headline = given(y, y, batches={"site": list("aabb" * 20)}).headline
    assert headline.metric == "balanced_accuracy"
    assert headline.row.scores["balanced_accuracy_within_batch"] == 1


@pytest.mark.parametrize(("n", "strays"), [(3, 0), (40, 0), (40, 2)])
def test_where_class_and_batch_coincide_there_is_no_headline_score(given, n, strays):
    y, day = cohort((n, 0, "May"), (n, 1, "June"), (strays, 1, "May"))
    headline = given(y, y, batches={"run day": day}).headline
    assert headline.estimate is None
    assert 'cannot be told from the batch ("run day")' in headline.text


def test_a_batch_for_each_patient_is_no_confounder(given):
    y = np.arange(40) % 2
    assert given(y, y, batches={"day": list(map(str, range(40)))}).headline.estimate.value == 1


def test_a_class_with_a_batch_to_itself_is_named(given):
    y, site = cohort((20, 0, "a"), (20, 1, "a"), (20, 2, "b"))
    headline = given(y, np.eye(3)[y], batches={"site": site}).headline
    assert 'all of "c2", which cannot be told from the batch' in headline.qualification


def test_two_batch_columns_that_both_go_with_the_class_are_crossed(given):
    rng, y = np.random.default_rng(0), np.arange(600) % 2
    site, plate = (y ^ (rng.random(600) < 0.25) for _ in range(2))
    batches = {"site": list(map(str, site)), "plate": list(map(str, plate))}
    headline = given(y, (site + plate) / 2, batches=batches).headline
    assert headline.row.scores["auc"] > 0.75
    assert headline.estimate.value == pytest.approx(0.5)
    assert headline.row.card.estimates["auc"].value == pytest.approx(0.5)


def test_the_score_without_a_giveaway_is_reported_beside_the_headline(make_dataset, run):
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 3))
    assert run(make_dataset(X, y), LogisticRegression()).without is None
    X[:, 1] += 6 * y
    result = run(make_dataset(X, y), LogisticRegression())
    assert result.headline.estimate.value > 0.95
    assert result.without.features == ["x1"]
    assert result.without.lead.low < 0.5 < result.without.lead.high
    assert run(make_dataset(X[:, [1]], y), LogisticRegression()).without is None


def test_a_users_methods_are_compared_by_balanced_accuracy_and_auc(make_dataset):
    y = (np.arange(200) % 10 == 0).astype(int)
    data = make_dataset(np.random.default_rng(0).normal(2 * y[:, None]), y)
    estimators = {"auto": LogisticRegression(class_weight="balanced"), "none": DummyClassifier()}
    outcomes = Trials(data).run(list(estimators.values()), Plan(design=Design(), seed=0))
    finished = [
        Finished(Setting(protocol="strict", method=name), [outcome])
        for name, outcome in zip(estimators, outcomes, strict=True)
    ]
    result = evaluate(Study(), data, finished)
    (auto, none), (found,) = result.rows, result.comparisons
    assert none.scores["accuracy"] > auto.scores["accuracy"]
    assert found.gain == pytest.approx(0.5 - auto.scores["balanced_accuracy"])
    assert found.p_value < 0.01
    assert found.auc_gain.value == pytest.approx(0.5 - auto.scores["auc"])
