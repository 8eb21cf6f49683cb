"""Tables of how well the methods did: overall, in each class, and in parts of the cohort."""

from biorepro.evaluation import METRICS, ClassScore, Estimate, Row, Scorecard, Subgroup
from biorepro.evaluation.metrics._definitions import WITHIN_BATCH
from biorepro.report.tables._table import Cell, Line, Table, score_cells, title
from biorepro.report.text._overview import Entry, Overview, Panel
from biorepro.report.text._wording import (
    COUNTINGS,
    case_name,
    counting,
    joined,
    listed,
    p_value,
    paragraph,
    percent,
    protocol_name,
    sentence_case,
)

MAX_CLASS_COLUMNS = 4
MAX_SUBGROUPS = 60
CLASS_SCORES = ("sensitivity", "specificity", "ppv", "npv", "auc")
N_AT_A_GLANCE = 4
OF_CLASS = "Sensitivity for "


def methods_table(view: Overview, panel: Panel, limit: int) -> Table:
    """Give the scores of a panel's methods, with any published accuracy beside its replica."""
    entries = panel.top(limit)
    lines = [Line(entry.label, _entry_cells(entry, panel), entry.leading) for entry in entries]
    notes = [_counted(entries[0].row)]
    if panel.protocols != ["strict"]:
        notes.append(f"Each protocol's column gives the {METRICS[entries[0].row.metric].title}.")
        if "strict" in panel.protocols:
            notes.append("The scores to their right are strict.")
    if (headline := view.evaluation.headline) and headline.confounded:
        notes.append("Class and batch coincide, so these scores may measure the batch alone.")
    if len(entries) < len(panel.entries):
        notes.append(f"Showing {len(entries)} of {len(panel.entries)}; all are in results.csv.")
    caption = joined("Performance of each method", case_name(entries[0].row))
    return Table(caption, "Method", lines, paragraph(notes))


def published_table(view: Overview) -> Table:
    """Set a paper's other scores beside those that its own protocol gives here."""
    lines = [
        Line(
            f"{joined(view.label(row), case_name(row))}: {METRICS[metric].title}",
            {
                "Published": Cell(METRICS[metric].format(theirs)),
                protocol_name("paper"): Cell(METRICS[metric].format(row.scores[metric])),
            },
        )
        for row in view.rows
        if row.setting.protocol == "paper" and not row.setting.swept
        for metric in ("sensitivity", "specificity", "mcc")
        if (theirs := getattr(row.published, metric, None)) is not None and metric in row.scores
    ]
    mcc = METRICS["mcc"]
    note = f"{mcc.title}: {mcc.meaning}" if any(mcc.title in line.name for line in lines) else ""
    return Table("The paper's other scores", "Score", lines, note)


def classes_table(view: Overview, row: Row) -> Table:
    """Score each class against all the others."""
    lines = [_class_line(view, score, CLASS_SCORES) for score in row.card.classes]
    given = view.study.prevalence
    prevalence = f"a prevalence of {percent(given)}" if given else "the classes' shares here"
    note = paragraph([_counted(row), f"Predictive values refer to {prevalence}."])
    return Table(f"Performance of {view.label(row)} in each class", "Class", lines, note)


def glance_table(view: Overview, row: Row) -> Table:
    """Give the two scores that a clinician asks for, of every class or of the weakest few."""
    shares = row.card.sensitivities
    weakest = sorted(shares, key=shares.__getitem__)[:N_AT_A_GLANCE]
    lines = [_class_line(view, score, ("sensitivity", "ppv")) for score in weakest]
    notes = []
    if len(weakest) < len(shares):
        notes.append(f"These are the weakest {len(weakest)} of {len(shares)} classes.")
    if view.study.prevalence:
        notes.append(f"Predictive values are for a prevalence of {percent(view.study.prevalence)}.")
    return Table("", "Class", lines, paragraph(notes))


def countings_table(view: Overview, row: Row) -> Table:
    """Give the headline method's scores in each way that they were counted."""
    pooled = not counting(row)
    lines = [Line("By sample, over the whole cohort", _summary_cells(row.by_sample), pooled)]
    for metric, way in COUNTINGS.items():
        if metric == row.metric:
            lines.append(Line(sentence_case(way), _summary_cells(row.card), leading=True))
        elif metric in row.scores and (metric == WITHIN_BATCH or view.has_groups):
            lines.append(Line(sentence_case(way), {title("balanced_accuracy"): _cell(row, metric)}))
    if without := view.evaluation.without:
        name = joined(f"Without {listed(without.features, 5)}", counting(row))
        lines.append(Line(name, _summary_cells(without.card)))
    caption = f"The scores of {view.label(row)}, taken in other ways"
    return Table(caption, "Scored", lines if len(lines) > 1 else [])


def subgroup_tables(view: Overview) -> list[Table]:
    """Score the levels of the user's columns, and each batch by a model that never saw it."""
    parts = {
        "Performance in each subgroup": view.evaluation.subgroups,
        "Performance in each batch, when it is left out of training": view.evaluation.left_out,
    }
    tables = []
    for caption, groups in parts.items():
        notes = []
        if any("auc" not in group.card.estimates for group in groups):
            notes.append("A subgroup with one class only has no score that needs two.")
        if len(groups) > MAX_SUBGROUPS:
            notes.append(f"Showing {MAX_SUBGROUPS} of {len(groups)}; all are in subgroups.csv.")
        if lines := [_subgroup_line(view, group) for group in groups[:MAX_SUBGROUPS]]:
            tables.append(Table(caption, "Subgroup", lines, paragraph(notes)))
    return tables


def labelling_table(view: Overview, limit: int) -> Table:
    """Count what each self-labelled method labelled, if it had any rows to label."""
    lines = []
    for row in filter(view.in_table, view.distinct):
        given = row.scores.get("self_labeled")
        if given is not None and (given or row.setting.labeled_ratio):
            right = row.scores.get("self_labeled_right")
            share = percent(right / given) if given and right is not None else ""
            cells = {"Self-labelled": Cell(f"{given:,.0f}"), "Right": Cell(share)}
            lines.append(Line(view.full_label(row), cells))
    note = f"Showing {limit} of {len(lines)}; all are in results.csv." if len(lines) > limit else ""
    return Table("Counts for each setting", "Method", lines[:limit], note)


def _entry_cells(entry: Entry, panel: Panel) -> dict[str, Cell]:
    row = entry.row
    cells = {"Published": Cell(percent(entry.published))}
    if panel.protocols == ["strict"]:
        cells[title(row.metric)] = Cell.of(row.metric, row.lead)
    else:
        for protocol in panel.protocols:
            lead = entry.rows[protocol].lead if protocol in entry.rows else None
            cells[protocol_name(protocol)] = Cell.of(row.metric, lead)
    if row.metric == "accuracy":
        cells |= score_cells({"balanced_accuracy": row.card.estimates["balanced_accuracy"]})
    cells |= _card_cells(row.card)
    shuffled = row.scores.get("permutation_p")
    return cells | {"p, shuffled labels": Cell("" if shuffled is None else p_value(shuffled))}


def _card_cells(card: Scorecard) -> dict[str, Cell]:
    """Give the AUC, and each class's sensitivity if there is room, or else the positive one's."""
    cells = score_cells({"auc": card.estimates.get("auc")})
    sides = {key: card.estimates.get(key) for key in ("sensitivity", "specificity")}
    two_sided = len(card.classes) <= 2 and any(sides.values())
    if two_sided or len(card.classes) > MAX_CLASS_COLUMNS:
        return cells | score_cells(sides)
    return cells | {
        OF_CLASS + score.name: Cell.of("sensitivity", score.sensitivity) for score in card.classes
    }


def _cell(row: Row, metric: str) -> Cell:
    value, low, high = (row.scores[metric + end] for end in ("", "_low", "_high"))
    return Cell.of(metric, Estimate(value, low, high))


def _sizes(view: Overview, n: int, n_units: int) -> dict[str, Cell]:
    units = {f"{view.unit.capitalize()}s": Cell(f"{n_units:,}")} if view.has_groups else {}
    return {"Samples": Cell(f"{n:,}")} | units


def _subgroup_line(view: Overview, group: Subgroup) -> Line:
    card = group.card
    name = f"{group.column} = {group.level}"
    if group.against_controls:
        name += ", against all controls"
    return Line(name, _sizes(view, card.n, card.n_units) | _summary_cells(card))


def _class_line(view: Overview, score: ClassScore, metrics: tuple[str, ...]) -> Line:
    cells = score_cells({metric: getattr(score, metric) for metric in metrics})
    return Line(score.name, _sizes(view, score.n, score.n_units) | cells)


def _summary_cells(card: Scorecard) -> dict[str, Cell]:
    balanced = card.estimates.get("balanced_accuracy")
    return score_cells({"balanced_accuracy": balanced}) | _card_cells(card)


def _counted(row: Row) -> str:
    return f"All scores are taken {counting(row)}." if counting(row) else ""
