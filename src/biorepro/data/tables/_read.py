"""From a table in any format and layout to a row for each sample."""

from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

from biorepro._errors import InputError
from biorepro.data._dataset import Layout, Note
from biorepro.data._labels import fold
from biorepro.data.tables._grid import TOP, Grid, Page
from biorepro.data.tables.formats._any import WORKBOOKS, Table, read_page
from biorepro.data.tables.layouts._header import build_grid
from biorepro.data.tables.layouts._long import split_long
from biorepro.data.tables.layouts._sheet import join_sheet
from biorepro.data.tables.layouts._turned import turn_by_features, turn_by_label, turn_by_pattern


def read_grid(table: Table, *, wanted: Collection[str] = ()) -> Grid:
    """Read a table that has a row for each sample, as a sample sheet has. See `read_page`."""
    return build_grid(read_page(table, wanted=wanted), _keys(wanted))


def read_labeled(
    table: Table,
    labels: Collection[str],
    *,
    sheet: str | Path | None = None,
    prefer: str | None = None,
    pattern: str | None = None,
) -> Grid:
    """Read a table whose samples lie in rows or in columns.

    Parameters
    ----------
    labels : collection of str
        The names that the label may have.
    sheet : str or Path, optional
        A workbook's sheet, or the file of a sample sheet.
    prefer : str, optional
        The workbook's sheet to take if several would do.
    pattern : str, optional
        What finds the class within a sample's name.
    """
    keys = _keys(labels)
    if isinstance(sheet, Path):
        return _read_with_sheet(table, sheet, labels)
    page = read_page(table, sheet=sheet, wanted=labels, prefer=prefer)
    turned = turn_by_pattern(page, pattern) if pattern else turn_by_label(page, keys)
    return build_grid(turned or page, keys)


def read_for_model(
    table: Table,
    layout: Layout,
    label: str,
    *,
    sheet: str | Path | None = None,
    prefer: str | None = None,
    long: str | None = None,
) -> Grid:
    """Read a table in whichever layout shows a model's features."""
    wanted = [*layout.features, *filter(None, [layout.recipe.get("id")])]
    if isinstance(sheet, Path):
        grid = _read_with_sheet(table, sheet, [label], wanted)
    else:
        page = read_page(table, sheet=sheet, wanted=wanted, prefer=prefer)
        if not _has_column_of_values(page, long):
            page = turn_by_features(page, _keys(wanted)) or page
        grid = build_grid(page, _keys(wanted))
    return _name_by_position(grid, layout, label)


def _keys(names: Collection[str]) -> set[str]:
    return set(map(fold, names))


def _has_column_of_values(page: Page, long: str | None) -> bool:
    """Tell a long table of one sample from a table with samples in columns."""
    names = split_long(long)
    return names is not None and fold(names[1]) in page.words(page.start)


def _read_with_sheet(
    table: Table, path: Path, labels: Collection[str], wanted: Collection[str] = ()
) -> Grid:
    sheet = read_grid(path, wanted=labels)
    is_same_file = isinstance(table, Path) and table.resolve() == path.resolve()
    if is_same_file and path.suffix.lower() not in WORKBOOKS:
        raise InputError(f"{path.name} cannot be its own sample sheet. Leave out --sheet.")
    names = [cell for column in sheet.header[:TOP] for cell in sheet.column(column) if cell]
    page = read_page(table, wanted=names, skip=sheet.sheet if is_same_file else None)
    if is_same_file:  # once more, so that its notes do not call the data's sheet unread
        sheet = build_grid(read_page(path, sheet=sheet.sheet, skip=page.sheet), _keys(labels))
    label = next((name for name in labels if name in sheet), "")
    return join_sheet(page, sheet, _keys(wanted), label)


def _name_by_position(grid: Grid, layout: Layout, label: str) -> Grid:
    """Match columns by their order where the new table, or the study's, has no header."""
    width, n_trained = len(grid.header), layout.recipe.get("unnamed_columns")
    is_named = any(name in grid for name in layout.features)
    if grid.has_header and (is_named or not n_trained):
        return grid
    orders = [layout.features]
    if n_trained:
        every = [f"column {j + 1}" for j in range(n_trained)]
        orders = [every, [name for name in every if name != label], *orders]
    header = next((order for order in orders if len(order) == width), None)
    if header is None:
        raise InputError(
            f"{grid.where} has {width} columns, and no header that names the model's features. "
            f"Give just those {len(layout.features)} in the model's order, or add that header."
        )
    note = Note("flagged", grid.where, "its columns are matched to the model's by their order")
    return replace(grid, header=list(header)).noting([note])
