"""Take the labels that a user has filled into a sheet from `biorepro suggest`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from biorepro._errors import InputError, some
from biorepro.data._dataset import UNLABELED, Dataset, Note
from biorepro.data._labels import encode_labels, level_key
from biorepro.data.tables._read import read_grid

SAMPLE, LABEL = "sample", "label"
CHOSEN = (
    "samples that `biorepro suggest` chose are no random sample of the cohort, so their score is "
    "not the score to expect on new patients, which only a randomly labeled test set can give"
)


def sample_keys(names: list[str]) -> list[str]:
    """Give each sample a name of its own, also where a patient's rows share one.

    >>> sample_keys(["P1", "P2", "P1"])
    ['P1', 'P2', 'P1 (2)']
    """
    seen, keys = Counter[str](), []
    for name in names:
        seen[_spelling(name)] += 1
        count = seen[_spelling(name)]
        keys.append(name if count == 1 else f"{name} ({count})")
    return keys


def add_labels(
    dataset: Dataset, path: Path, class_names: dict[str, str], exclude: list[str]
) -> Dataset:
    """Label the samples that a sheet names. A row that is still blank changes nothing."""
    grid = read_grid(path, wanted=[SAMPLE, LABEL])
    rows = {_spelling(key): row for row, key in enumerate(sample_keys(dataset.names))}
    pairs = zip(grid.column(SAMPLE), grid.column(LABEL), strict=True)
    filled = [(name, text) for name, text in pairs if text]
    if strangers := [name for name, _ in filled if _spelling(name) not in rows]:
        raise InputError(f"{grid.where} labels {some(strangers)}, which the study's data lacks.")

    spelt = {level_key(name): name for name in dataset.classes}
    spelt |= {level_key(str(old)): str(new) for old, new in class_names.items()}
    spelt |= {level_key(str(name)): "" for name in exclude}
    texts = ["" if code == UNLABELED else dataset.classes[code] for code in dataset.y]
    for name, text in filled:
        row, label = rows[_spelling(name)], spelt.get(level_key(text), text)
        if texts[row] and level_key(texts[row]) != level_key(label):
            raise InputError(
                f'{grid.where} labels {name} as "{text}", but it is "{texts[row]}" already. '
                "Correct one of the two."
            )
        texts[row] = label
    labels = encode_labels(texts)
    n_added = int((labels.y != UNLABELED).sum() - (dataset.y != UNLABELED).sum())
    notes = [Note("flagged", f"{n_added} labels from {path.name}", CHOSEN, n_added)]
    notes = dataset.notes + notes if n_added else dataset.notes
    return replace(dataset, y=labels.y, classes=labels.classes, notes=notes)


def _spelling(name: str) -> str:
    """Match a name after a spreadsheet has saved it, without its apostrophe or leading zeros."""
    return level_key(name.removeprefix("'")).lstrip("0")
