import pytest

from biorepro.data import Hints, TableSource


@pytest.fixture
def add(tmp_path):
    """Save a table, and read it as `biorepro add` does."""

    def add(table, name="t.csv", label="Diagnosis", **hints):
        if table is not None:
            table.to_csv(tmp_path / name, index=False)
        return TableSource.discover(tmp_path / name, Hints(label=label, **hints), tmp_path)

    return add
