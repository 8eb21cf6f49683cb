"""All that a report says, worked out once for its page, its README and its manuscript."""

from dataclasses import dataclass
from typing import Self

from biorepro.report._provenance import Provenance
from biorepro.report.charts._figures import Figure, draw_figures
from biorepro.report.tables._cohort import cohort_table, flow_table
from biorepro.report.tables._comparisons import columns_table
from biorepro.report.tables._scores import subgroup_tables
from biorepro.report.tables._table import Table
from biorepro.report.text._answer import Answer, Caution, answer, cautions, development
from biorepro.report.text._methods import methods_section
from biorepro.report.text._overview import Overview
from biorepro.report.text._paper import Judgement, judge_paper


@dataclass(frozen=True, kw_only=True)
class Content:
    """The words, tables and figures that several of a report's files share."""

    view: Overview
    provenance: Provenance
    answer: Answer
    development: str
    cautions: list[Caution]
    paper: Judgement | None
    methods: dict[str, str]
    flow: Table
    cohort: Table
    versus: Table
    subgroups: list[Table]
    figures: dict[str, list[Figure]]

    @classmethod
    def of(cls, view: Overview, provenance: Provenance) -> Self:
        """Work it all out."""
        return cls(
            view=view,
            provenance=provenance,
            answer=answer(view),
            development=development(provenance.developed),
            cautions=cautions(view, provenance.failures),
            paper=judge_paper(view),
            methods=methods_section(view, provenance),
            flow=flow_table(view),
            cohort=cohort_table(view),
            versus=columns_table(view),
            subgroups=subgroup_tables(view),
            figures=draw_figures(view),
        )
