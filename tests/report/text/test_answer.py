from dataclasses import replace

import numpy as np

from biorepro.evaluation import Design, Finished, Outcome, Setting, Study, evaluate
from biorepro.report import write_report
from biorepro.report.tables._cohort import cohort_table, flow_table
from biorepro.report.tables._scores import countings_table, methods_table
from biorepro.report.text._answer import answer, cautions, positive_class
from biorepro.report.text._overview import Overview

FOLDS = Design("kfold", 3, 1)


def view_of(build, data, skill=0.8):
    return Overview(evaluate(Study(), data, [build.finish(data, FOLDS, skill, method="auto")]))


def test_the_weakest_class_is_named_with_what_it_is_taken_for(build):
    data = build.dataset(["a", "b", "c"], [12, 12, 12])
    finished = build.finish(data, FOLDS, 1, method="auto")
    finished.seeds[0].tasks["overall"].predicted[12:21] = 2
    assert answer(Overview(evaluate(Study(), data, [finished]))).missed == (
        'It does worst on "b", where it recognises 3 of 12 samples (25.0%). '
        'Its commonest mistake there is "c".'
    )
    assert answer(view_of(build, data, 1)).missed == "It missed no sample of any class."


def test_patients_lead_and_the_score_by_sample_is_given_too(build):
    data = build.dataset(["a", "b"], [30, 30], groups=[f"p{i // 3}" for i in range(60)])
    view = view_of(build, data)
    assert "60 samples from 20 patients" in answer(view).score
    assert "of 10 patients" in answer(view).missed
    lines = countings_table(view, view.headline).lines
    assert [(line.name[:9], line.leading) for line in lines] == [
        ("By sample", False),
        ("With each", True),
    ]


def test_a_class_that_is_its_batch_gets_no_leading_number(build, tmp_path):
    data = build.dataset(["a", "b"], [30, 30], batches={"day": ["Mon"] * 30 + ["Tue"] * 30})
    view = view_of(build, data, 0.99)
    assert "%" not in answer(view).score
    assert "day" in answer(view).qualification
    write_report(view.evaluation, build.provenance, tmp_path)
    assert "Do not quote the scores below" in (tmp_path / "index.html").read_text(encoding="utf-8")


def test_a_validation_says_that_nothing_was_fitted(build, tmp_path):
    data = build.dataset(["a", "b", "absent"], [15, 15, 0], test=[True] * 30)
    proba = np.eye(3)[np.roll(data.y, 2)] * 0.7 + 0.1
    outcome = Outcome.of_cohort(data.y, proba, proba.argmax(axis=1))
    finished = Finished(Setting(protocol="strict", method="auto"), [outcome])
    provenance = replace(build.provenance, developed={"balanced_accuracy": 0.9, "auc": 0.95})
    write_report(evaluate(Study(), data, [finished]), provenance, tmp_path)
    page = (tmp_path / "index.html").read_text(encoding="utf-8")
    assert "of another cohort, the frozen model has a balanced accuracy of 86.7%" in page
    assert "guessing, which scores 50.0%" in page
    assert "it had a balanced accuracy of 90.0% and an AUC of 0.950." in page
    assert "Nothing was fitted" in page
    assert "training set" not in page


def test_the_positive_class_is_named_with_who_chose_it(studies):
    view = Overview(studies["clinic"])
    assert positive_class(view) == 'The positive class is "cancer", by convention only.'
    assert "--positive" in cautions(view, {})[-1].text
    named = replace(studies["clinic"], study=replace(view.study, positive_by="name"))
    assert "Positive class" not in [caution.topic for caution in cautions(Overview(named), {})]
    assert "No class is taken as positive" in positive_class(Overview(studies["cells"]))


def test_the_flow_counts_dropped_samples_and_no_columns(studies):
    assert flow_table(Overview(studies["clinic"])).grid[1:] == [
        ["Found", "203"],
        ["Left out: they have no measurement", "3"],
        ["Analysed", "200"],
        ["Scored", "200"],
    ]


def test_the_cohort_gives_quartiles_shares_and_gaps_by_class(studies):
    X = studies["clinic"].dataset.X
    cells = {name: rest for name, *rest in cohort_table(Overview(studies["clinic"])).grid}
    assert cells["marker 0"][1].startswith(f"{np.median(X[180:, 0]):.3g} (")
    assert cells["marker 1 = 1"][1] == f"{X[180:, 1].sum():.0f} ({X[180:, 1].mean():.0%})"
    assert cells["marker 2, missing"] == ["30 (17%)", "0 (0%)"]


def frozen(data, predicted):
    outcome = Outcome.of_cohort(data.y, np.eye(2)[predicted], predicted)
    return evaluate(Study(), data, [Finished(Setting(protocol="strict", method="auto"), [outcome])])


def test_a_table_blames_the_batch_only_where_it_coincides_with_the_class(build):
    def note(evaluation):
        view = Overview(evaluation)
        return methods_table(view, view.front[0], 5).note

    data = build.dataset(["a", "b"], [15, 15], test=[True] * 30)
    days = {"day": ["May"] * 15 + ["June"] * 15}
    assert "Class and batch coincide" in note(frozen(replace(data, batches=days), data.y))
    own = frozen(data, data.y)  # as `validate` leaves it for the model's own training data
    assert "batch" not in note(replace(own, headline=replace(own.headline, estimate=None)))


def test_no_miss_within_batches_is_not_given_as_no_miss_at_all(build):
    days = {"day": ["May"] * 30 + ["June"] * 30}
    data = build.dataset(["a", "b"], [40, 20], test=[True] * 60, batches=days)
    predicted = np.where(np.arange(60) < 10, 1, data.y)
    missed = answer(Overview(frozen(data, predicted))).missed
    assert missed == "It missed no sample of any class within batches."
