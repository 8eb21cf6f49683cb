import pytest

from biorepro.data import Hints, TableSource


@pytest.fixture
def add(tmp_path):
    """Save a table, given as a DataFrame or as text, and read it as `biorepro add` does."""

    def add(table, name="t.csv", label="Diagnosis", **hints):
        if isinstance(table, str):
            (tmp_path / name).write_text(table, encoding="utf-8")
        elif table is not None:
            table.to_csv(tmp_path / name, index=False)
        return TableSource.discover(tmp_path / name, Hints(label=label, **hints), tmp_path)

    return add
