from dataclasses import replace

import numpy as np
import pytest

from biorepro.evaluation import Envelope


def test_other_units_and_other_sources_are_marked_and_like_samples_are_not(make_dataset):
    rng = np.random.default_rng(0)
    data = make_dataset(rng.lognormal(sigma=0.4, size=(200, 20)), np.arange(200) % 2)
    envelope, new = Envelope.fit(data, np.arange(200)), rng.lognormal(sigma=0.4, size=(100, 20))
    assert len(envelope.doubts(new, data.layout)) <= 5
    for factor in (88.4, 0.001):
        scaled = new * np.where(np.arange(20) == 3, factor, 1)
        assert sum("x3 is" in text for text in envelope.doubts(scaled, data.layout).values()) > 95
    assert len(envelope.doubts(new * 2.2, data.layout)) > 80
    new[0, :15] = np.nan
    assert envelope.doubts(new, data.layout)[0] == "75% of its values are missing"


def test_a_column_in_a_larger_unit_a_code_for_gaps_and_a_blank_column_are_marked(make_dataset):
    rng = np.random.default_rng(0)
    data = make_dataset(rng.lognormal(sigma=3, size=(500, 6)), np.arange(500) % 2)
    envelope, new = Envelope.fit(data, np.arange(500)), rng.lognormal(sigma=3, size=(40, 6))
    assert len(envelope.doubts(new, data.layout)) <= 3
    for change in ([1e-3, 1, 1, 1, 1, 1], [np.nan, 1, 1, 1, 1, 1]):
        assert (
            sum("x0" in text for text in envelope.doubts(new * change, data.layout).values()) > 36
        )
    new[3, 2] = -99
    assert envelope.doubts(new, data.layout)[3].startswith("x2 is -99")


def test_a_file_of_controls_alone_is_not_taken_for_other_units(make_dataset):
    rng, y = np.random.default_rng(0), (np.arange(300) % 3 > 0).astype(int)
    data = make_dataset(rng.lognormal(5 * y[:, None], 0.3, (300, 4)), y)
    assert len(Envelope.fit(data, np.arange(300)).doubts(data.X[y == 0], data.layout)) <= 5


@pytest.mark.parametrize(("factor", "side"), [(8.84, "above"), (1 / 8.84, "below")])
def test_a_skewed_column_in_another_unit_marks_every_row(make_dataset, factor, side):
    rng = np.random.default_rng(0)
    data = make_dataset(rng.lognormal(sigma=0.85, size=(300, 6)), np.arange(300) % 2)
    envelope, new = Envelope.fit(data, np.arange(300)), rng.lognormal(sigma=0.85, size=(30, 6))
    assert envelope.shift(new, data.layout) is None
    new[:, 4] *= factor
    assert envelope.shift(new, data.layout).startswith(f"x4 is far {side}")
    assert len(envelope.doubts(new, data.layout)) == 30


def test_a_cohort_that_is_older_or_all_smokers_is_in_no_other_unit(make_dataset):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(55, 10, 200), rng.random(200) < 0.2])
    data = make_dataset(X, np.arange(200) % 2)
    new = np.column_stack([rng.normal(72, 4, 40), np.ones(40)])
    assert Envelope.fit(data, np.arange(200)).shift(new, data.layout) is None


def test_the_four_fields_of_format_1_are_enough(make_dataset):
    data = make_dataset(np.random.default_rng(0).lognormal(size=(100, 3)), np.arange(100) % 2)
    full = Envelope.fit(data, np.arange(100))
    old = Envelope(full.bounds, full.max_excess, full.max_share, full.max_gaps)
    assert "x0 is far below" in old.shift(data.X * [0.01, 1, 1], data.layout)
    assert not old.unknown(data.X).any()


@pytest.mark.parametrize("kind", ["table", "images"])
@pytest.mark.parametrize(("n_patients", "n_copies"), [(2, 1), (7, 1), (41, 1), (12, 6)])
def test_no_patients_value_is_kept(make_dataset, kind, n_patients, n_copies):
    X = np.random.default_rng(0).lognormal(size=(n_patients, 8))
    X[0] *= 100  # the largest in every column, and alone in its class
    y = np.minimum(np.arange(n_patients), 1)
    units = np.repeat(np.arange(n_patients), n_copies)
    data = replace(make_dataset(X[units], y[units]), kind=kind)
    envelope = Envelope.fit(data, units)
    kept = [envelope.bounds, envelope.levels]
    if envelope.centres is not None:
        mean, spread = envelope.moments
        kept += [envelope.moments, np.sinh(envelope.centres) * spread + mean]
    assert not np.isclose(np.vstack(kept)[:, None], X, rtol=1e-6).any()


def test_a_cell_between_the_classes_is_unknown_and_another_laboratory_is_a_shift(make_dataset):
    rng, centres = np.random.default_rng(0), 5 * np.kron(np.eye(3), np.ones(4))
    y = np.arange(450) % 3
    data = replace(make_dataset(rng.normal(centres[y]), y), kind="images")
    envelope, ordinary = Envelope.fit(data, np.arange(450)), rng.normal(centres[y])
    odd = rng.normal(centres[0] + centres[1], size=(100, 12))  # within every column's range
    assert envelope.unknown(ordinary).mean() < 0.05
    assert envelope.unknown(odd).mean() > 0.9

    mixed = np.vstack([odd, ordinary[:100]])
    assert envelope.shift(mixed, data.layout) is None
    assert envelope.doubts(mixed, data.layout)[0].startswith("unknown cell")
    doubts = envelope.doubts(np.vstack([ordinary + 4, ordinary[:20]]), data.layout)
    assert len(doubts) == 470 and "another laboratory" in doubts[469]
    assert envelope.widened(ordinary + 4).shift(ordinary + 4, data.layout) is None
