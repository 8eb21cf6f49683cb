from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB

from biorepro.data import ImageSource
from biorepro.data.bundled._simulate_cells import CELL_TYPES, write_cells


def test_simulated_classes_differ_but_overlap(tmp_path):
    write_cells(tmp_path, 0)
    data = ImageSource(path=".").read(tmp_path)
    assert data.class_counts == dict.fromkeys(CELL_TYPES, 60)
    assert sum(note.count for note in data.notes) <= 2  # of cells with no red one beside them
    assert 0.75 < cross_val_score(GaussianNB(), data.X, data.y).mean() < 0.95


def test_the_seed_decides_every_byte(tmp_path):
    def written(name, seed):
        write_cells(tmp_path / name, seed)
        return [path.read_bytes() for path in sorted((tmp_path / name).rglob("*.jpg"))]

    assert written("a", 1) == written("b", 1) != written("c", 2)
