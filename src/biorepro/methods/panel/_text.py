"""Write a panel's formula as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from biorepro.methods.frozen import Formula, Predictor, Rule

DIGITS = 4  # significant ones in a slope. The model itself is rounded to them.


def write_formula(
    predictor: Predictor,
    names: Sequence[str],
    levels: Mapping[str, Any],
    classes: list[str],
    reference: int,
) -> str:
    """Give the scores, the probabilities, the decision and the values that stand in for gaps.

    The class `reference` has the score 0, and is not written out.
    """
    (formula,) = predictor.members
    assert isinstance(formula, Formula)
    sources = _expanded_columns(predictor.n_levels)
    terms, fills, notes = [], {}, {}
    for column, floor in zip(formula.columns, formula.floors, strict=True):
        marker, level = sources[column]
        name, typical = names[marker], predictor.typical[marker]
        if level is not None:
            terms.append(f"[{name} = {levels[name][level]}]")
            fills[name] = levels[name][int(typical)]
            notes["A condition in [ ] counts 1 if it holds, and 0 if not."] = True
            continue
        fills[name] = f"{typical:.8g}"
        terms.append(f"ln(max({name}, {floor:g}))" if floor else name)
        if floor:
            notes["ln is the natural logarithm, and max the larger of two values."] = True

    lines = []
    intercepts = predictor.intercept - predictor.intercept[reference]
    scored = [c for c in range(len(classes)) if c != reference]
    for c in scored:
        lines.append(f"score({classes[c]}) = {intercepts[c]:.4f}")
        for slope, term in zip(formula.slopes[:, c], terms, strict=True):
            lines.append(f"    {'-' if slope < 0 else '+'} {abs(slope):.{DIGITS}g} * {term}")
        lines.append("")
    lines += [*_probabilities(classes[reference], [classes[c] for c in scored]), ""]
    lines += [*_decision(predictor.rule, classes, reference), ""]
    lines += ["Each marker is in the units of the training data.", *notes]
    lines.append("For a marker that was not measured, use:")
    lines += [f"    {name} = {value}" for name, value in fills.items()]
    return "\n".join(lines) + "\n"


def _expanded_columns(n_levels: np.ndarray) -> list[tuple[int, int | None]]:
    """Give the marker behind each expanded column, and the level that it flags, if any."""
    sources: list[tuple[int, int | None]] = []
    for marker, count in enumerate(n_levels):
        if count > 2:
            sources += [(marker, level) for level in range(count)]
        else:
            sources.append((marker, 1 if count else None))
    return sources


def _probabilities(reference: str, scored: list[str]) -> list[str]:
    if len(scored) == 1:
        (case,) = scored
        return [f"P({case}) = 1 / (1 + exp(-score({case})))", f"P({reference}) = 1 - P({case})"]
    total = " + ".join(["1", *(f"exp(score({label}))" for label in scored)])
    others = [f"P({label}) = exp(score({label})) / total" for label in scored]
    return [f"total = {total}", f"P({reference}) = 1 / total", *others]


def _decision(rule: Rule, classes: list[str], reference: int) -> list[str]:
    if len(classes) == 2:
        case, other = classes[1 - reference], classes[reference]
        cutoff = rule.shares[1 - reference] if rule.cutoff is None else rule.cutoff
        return [f"Answer {case} if P({case}) > {cutoff:.6g}, and otherwise {other}."]
    ratios = [
        f"    P({label}) / {rule.shares[c]:.6g}"
        for c, label in enumerate(classes)
        if c != rule.positive
    ]
    if rule.positive is None:
        return ["Answer the class with the largest of:", *ratios]
    case = classes[rule.positive]
    first = f"Answer {case} if P({case}) > {rule.cutoff:.6g}."
    return [first, "Otherwise answer the class with the largest of:", *ratios]
