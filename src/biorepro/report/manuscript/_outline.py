"""Put a study's results into the order of a paper, as blocks that can be saved as JSON."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from biorepro.evaluation import Row
from biorepro.report._content import Content
from biorepro.report.charts._figures import Figure
from biorepro.report.manuscript._tripod import tripod_tables
from biorepro.report.tables._scores import classes_table, countings_table, methods_table
from biorepro.report.tables._table import Table
from biorepro.report.text._answer import calibration, rivals
from biorepro.report.text._wording import listed, paragraph

MAX_METHODS = 30
MAX_NOTES = 20
INTERVALS = "Brackets hold 95% intervals."
PREFACE = (
    "This draft holds what the analysis itself can say. The last table lists what only its author "
    "can add. Check that the limitations name no patient, and delete this paragraph."
)


class Draft:
    """Blocks in order. Tables and figures are numbered as they are added."""

    def __init__(self) -> None:
        self.blocks: list[dict[str, Any]] = []
        self._counts: Counter[str] = Counter()

    def heading(self, text: str, level: int = 2) -> None:
        """Start a section."""
        self.blocks.append({"heading": text, "level": level})

    def text(self, *sentences: str, style: str | None = None) -> None:
        """Add a paragraph, unless it is empty."""
        if text := paragraph(sentences):
            self.blocks.append({"text": text, "style": style})

    def show(self, subject: str, *items: Table | Figure, note: str = "") -> None:
        """Add the tables and figures that are not empty, after a sentence that points to them."""
        blocks = [self._block(i, note) for i in items if isinstance(i, Figure) or i.lines]
        if blocks:
            self.text(f"For {subject}, see {listed(block['label'] for block in blocks)}.")
            self.blocks += blocks

    def _block(self, item: Table | Figure, note: str) -> dict[str, Any]:
        kind = "Figure" if isinstance(item, Figure) else "Table"
        self._counts[kind] += 1
        label = f"{kind} {self._counts[kind]}"
        if isinstance(item, Figure):
            return {"label": label, "figure": f"{item.name}.svg"}
        note = paragraph([item.note, note])
        return {"label": label, "caption": f"{item.caption}.", "table": item.grid, "note": note}


def outline(content: Content) -> dict[str, Any]:
    """Give the content of ``manuscript.json``. It has no blocks if no setting finished."""
    view, draft = content.view, Draft()
    if row := view.headline:
        draft.text(PREFACE, style="Quote")
        draft.heading("Methods", 1)
        for heading, text in content.methods.items():
            draft.heading(heading)
            draft.text(text)
            if heading == "Data":
                # The other notes can name patients, and the flow of samples counts them.
                of_columns = [note for note in view.dataset.notes if "column" in note.what]
                for note in of_columns[:MAX_NOTES]:
                    draft.text(str(note), style="List Bullet")
        draft.heading("Results", 1)
        _add_results(draft, content, row)
        draft.heading("Limitations", 1)
        for limitation in _limitations(content):
            draft.text(limitation, style="List Bullet")
        draft.heading("Reporting checklist", 1)
        subject = (
            "this draft set against the TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378)"
        )
        draft.show(subject, *tripod_tables(view))
    return {"title": view.title, "blocks": draft.blocks}


def _add_results(draft: Draft, content: Content, row: Row) -> None:
    view, figures, answer = content.view, content.figures, content.answer
    draft.heading("Samples")
    draft.show("the flow of samples and the cohort", content.flow, content.cohort)
    draft.show("the spectra", *figures["spectra"])
    if paper := content.paper:
        draft.heading("Replication")
        draft.text(paper.verdict, *paper.findings)
        draft.show("the paper's claims and scores beside ours", paper.claims, *figures["accuracy"])

    draft.heading("Performance")
    draft.text(answer.score, answer.qualification, answer.missed, answer.versus)
    draft.text(content.development)
    tables = [methods_table(view, panel, MAX_METHODS) for panel in view.front]
    tables += [classes_table(view, row), countings_table(view, row)]
    draft.show("the scores", *tables, note=INTERVALS)
    draft.show("the errors and the ROC curve", *figures["confusion"][:1], *figures["roc"][:1])
    draft.show("the comparison with the existing test", content.versus, note=INTERVALS)
    draft.text(calibration(row))
    draft.show("calibration and clinical use", *figures["calibration"][:1], *figures["decision"])

    if content.subgroups:
        draft.heading("Subgroups")
        draft.show("the scores in parts of the cohort", *content.subgroups, note=INTERVALS)
    if explained := figures["importance"] + figures["panel"] + figures["markers_chosen"]:
        draft.heading("Features")
        draft.show("what each feature contributed", *explained)
    if formula := content.provenance.formula:
        draft.text("Fitted on all samples, the panel's formula is:")
        for line in formula.splitlines():
            draft.text(line, style="macro")


def _limitations(content: Content) -> Iterator[str]:
    view = content.view
    if view.study.simulated:
        yield "The data is simulated, so the scores say nothing about real patients."
    yield from view.study.caveats
    yield from (f"{caution.topic}. {caution.finding}" for caution in content.cautions)
    yield rivals(view)
    if view.validates:
        yield "The model was validated on one further cohort, and may do otherwise elsewhere."
    else:
        yield "All scores come from one data set. The model has yet to be validated on another."
