"""Measure whether the samples that share a key are more alike than others of their class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from biorepro.data._dataset import UNLABELED
from biorepro.data.evidence._facts import GAP, MANY, SMALL_SET, cross
from biorepro.features._ranks import rank

MAX_COLUMNS = 256  # more would sharpen nothing that is decided here
NEARLY_ALL = 0.9
LOPSIDED = 3  # a typical sample's set, over the mean set; visits until drop-out give about 2
FINE = 3  # sets for each sample of a typical set, from which they are more like patients than sites
STEPS_PER_STRAY = 20  # one step in so many may go the other way in a sorted column
UNLIKELY_MATCH = 1e-3  # the chance below which sets of one case each were matched on purpose
SPREAD_ROWS = 50  # enough to tell which columns vary most
PROBE_ROWS = 200  # enough to tell how far unrelated rows resemble each other by chance
FEWEST_PAIRS, ENOUGH_PAIRS = 200, 1000  # of rows that share a key, to screen the keys by
SCREEN_MARGIN = 4  # standard errors, so that chance all but never screens out a true clue


@dataclass(frozen=True)
class Fit:
    """How the sets of samples that share a key look in the data."""

    n_sets: int = 0  # with those of one sample
    n_repeating: int = 0
    size: float = 1.0  # of the set that a typical repeated sample is in
    likeness: float = 0.0  # the mean cosine within sets: 0 by chance, 1 for copies
    neighbours: float = 0.0  # the same between each set and the next, by the order of the keys
    error: float = np.inf  # the standard error of the likeness, by chance
    purity: float = 1.0  # 1 if each set is of one class, 0 if classes mix as by chance
    chance_of_purity: float = 1.0  # that sets are this pure, given how pure neighbours are
    is_even: bool = False  # nearly all sets are of one size, as a protocol makes them
    is_lopsided: bool = False  # a few large sets hold most samples, as common diagnoses do
    is_matched: bool = False  # each set holds the same mix of classes, as a case and its control

    @property
    def is_coarse(self) -> bool:
        """Whether the sets are a few large ones, as sites and plates are."""
        return self.size > max(self.n_sets, SMALL_SET)

    @property
    def is_fine(self) -> bool:
        """Whether the sets are many more than each has samples, as patients are."""
        return self.n_sets >= FINE * self.size

    @property
    def z(self) -> float:
        """The likeness, in standard errors."""
        return self.likeness / self.error

    def beats(self, likeness: float, z: float, *, ordered: bool = False) -> bool:
        """Tell whether the sets are at least so alike, by at least `z` standard errors.

        Rows with one value of a measurement are alike too, but so are those with the next value.
        So `ordered` keys count only for what they add to their neighbours.
        """
        base = max(self.neighbours, 0) if ordered else 0
        return self.likeness - base >= max(likeness * (1 - base), z * self.error)


class Likeness:
    """The samples' values, as ranks from which the class and the known batches are taken out.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        NaN is a gap.
    y : int array of shape (n_samples,)
    names : list of str, optional
        Of the columns, so that a column is never the evidence for itself.
    batches : list of int arrays
    """

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        names: Sequence[str] = (),
        batches: Sequence[np.ndarray] = (),
    ) -> None:
        chosen = most_varied(X)
        self.y = y
        self.values = X[:, chosen]
        self.names = [names[j] for j in chosen] if names else []
        ranks = rank(self.values)
        for strata in (*batches, y):
            for stratum in np.unique(strata):
                ranks[strata == stratum] -= _mean(ranks[strata == stratum])
        ranks = np.nan_to_num(ranks)
        ranks[:, self._is_in_order] = 0  # or any neighbouring rows would be alike
        self.rows = (ranks / np.maximum(ranks.std(axis=0), 1e-9)).astype(np.float32)

    @cached_property
    def copies(self) -> np.ndarray:
        """A key that rows share if all their values are equal."""
        seen: dict[bytes, int] = {}
        return np.array([seen.setdefault(row.tobytes(), len(seen)) for row in self.values])

    @property
    def has_copies(self) -> bool:
        """Whether some rows are equal."""
        return bool(self.copies.max() + 1 < len(self.copies))

    @property
    def is_sorted(self) -> bool:
        """Whether the rows of each class are in the order of a measurement."""
        return bool(self._is_in_order.any())

    @cached_property
    def _is_in_order(self) -> np.ndarray:
        steps = np.diff(self.values, axis=0)[np.diff(self.y) == 0]
        up, down = np.sum(steps > 0, axis=0), np.sum(steps < 0, axis=0)
        return (np.minimum(up, down) <= (up + down) / STEPS_PER_STRAY) & (up + down >= MANY)

    def fit(self, keys: np.ndarray, units: np.ndarray | None = None, without: str = "") -> Fit:
        """Measure the sets that share a key.

        Rows that share both the key and a unit count as one, so that the result tells what the
        keys add to the units. `without` names a column to leave out.
        """
        members = cross(keys, np.arange(len(keys)) if units is None else units)
        order = np.flatnonzero(keys != GAP)
        order = order[np.argsort(members[order], kind="stable")]
        firsts = _starts(members[order])
        starts = _starts(keys[order[firsts]])
        sizes = np.diff(starts, append=len(firsts))
        repeats = sizes > 1
        if not repeats.any():
            return Fit(n_sets=len(sizes))

        vectors = unit_length(_sum_runs(self._take(order, without), firsts))
        sums = _sum_runs(vectors, starts)
        cosines = np.sum(sums**2, axis=1) - np.add.reduceat(np.sum(vectors**2, axis=1), starts)

        classes = self.y[order[firsts]] - UNLABELED  # so that the unlabeled come first
        counts = np.zeros((len(sizes), classes.max() + 1))
        np.add.at(counts, (np.repeat(np.arange(len(sizes)), sizes), classes), 1)
        # Taking out a class's mean leaves its rows slightly unlike each other.
        cosines += (counts * (counts - 1)) @ (1 / np.maximum(counts.sum(axis=0) - 1, 1))

        m = sizes[repeats]  # each row weighs the same, so each of its pairs 1 / (m - 1)
        means = sums / sizes[:, None]
        beside = np.sum(means[1:] * means[:-1], axis=1)[repeats[1:] | repeats[:-1]]
        purity, chance_of_purity = _purity(counts[:, 1:])
        size = float(np.average(m, weights=m))
        return Fit(
            n_sets=len(sizes),
            n_repeating=len(m),
            size=size,
            likeness=float(np.sum(cosines[repeats] / (m - 1)) / m.sum()),
            neighbours=float(beside.mean()) if len(beside) else 0.0,
            error=float(chance_spread(vectors) * np.sqrt(np.sum(2 * m / (m - 1))) / m.sum()),
            purity=purity,
            chance_of_purity=chance_of_purity,
            is_even=bool(np.bincount(m).max() >= NEARLY_ALL * len(sizes)),
            is_lopsided=bool(size > max(MANY, LOPSIDED * sizes.mean())),
            is_matched=_is_matched(counts[:, 1:]),
        )

    def rules_out(self, keys: np.ndarray, likeness: float, without: str = "") -> bool:
        """Tell from a sample of rows that ordered keys surely fall short of some likeness.

        Each row is set against one with the same key, and one with the next key. That costs a
        small part of what `fit` does in a long table.
        """
        order = np.argsort(keys * len(keys) + self._tie_breaker)
        order = order[keys[order] != GAP]
        places = np.flatnonzero(np.diff(keys[order]) == 0)
        if len(places) < FEWEST_PAIRS:
            return False
        places = places[np.linspace(0, len(places) - 1, min(len(places), ENOUGH_PAIRS), dtype=int)]
        set_sizes = np.bincount(keys[order])[keys[order[places]]]
        rows, mates, neighbours = (
            unit_length(self._take(order.take(places + step, mode="wrap"), without))
            for step in (0, 1, set_sizes)
        )
        within, beside = np.vecdot(rows, mates), np.vecdot(rows, neighbours)
        error = np.std(within - beside) / np.sqrt(len(places))
        at_best = Fit(
            likeness=within.mean() + SCREEN_MARGIN * error, neighbours=beside.mean(), error=error
        )
        return not at_best.beats(likeness, z=0, ordered=True)

    @cached_property
    def _tie_breaker(self) -> np.ndarray:
        """A random order of the rows. In their own, first visits would be set against second."""
        return np.random.default_rng(0).permutation(len(self.y))

    def _take(self, positions: np.ndarray, without: str) -> np.ndarray:
        rows = self.rows[positions]
        if without in self.names:
            rows[:, self.names.index(without)] = 0
        return rows

    def along(self, lag: int = 1) -> np.ndarray:
        """Give the cosine between each row and the one `lag` rows further down."""
        rows = unit_length(self.rows)
        return np.sum(rows[lag:] * rows[:-lag], axis=1)


def unit_length(rows: np.ndarray) -> np.ndarray:
    """Scale each row to length 1, but for rows of zeros."""
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-6)


def chance_spread(rows: np.ndarray) -> float:
    """Give the standard deviation of the cosine between two rows drawn at random."""
    probe = unit_length(rows[:: 1 + len(rows) // PROBE_ROWS])
    cosines = probe @ probe.T
    np.fill_diagonal(cosines, 0)
    spread = np.sqrt(np.sum(cosines**2) / max(len(probe) * (len(probe) - 1), 1))
    return float(spread) or np.inf  # with no values, nothing is alike


def most_varied(X: np.ndarray) -> np.ndarray:
    """Choose columns from all over the most varied tenth: in a spectrum, those of its peaks."""
    if X.shape[1] <= MAX_COLUMNS:
        return np.arange(X.shape[1])
    spread = np.nan_to_num(X[:: 1 + len(X) // SPREAD_ROWS]).std(axis=0)
    varied = np.sort(np.argsort(-spread, kind="stable")[: max(MAX_COLUMNS, X.shape[1] // 10)])
    return varied[np.linspace(0, len(varied) - 1, MAX_COLUMNS).astype(int)]


def _mean(X: np.ndarray) -> np.ndarray:
    return np.nansum(X, axis=0) / np.maximum(np.sum(~np.isnan(X), axis=0), 1)


def _starts(ordered: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(ordered, prepend=GAP))


def _sum_runs(rows: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return rows if len(starts) == len(rows) else np.add.reduceat(rows, starts)


def _purity(counts: np.ndarray) -> tuple[float, float]:
    """From each set's count of each class, give `Fit.purity` and `Fit.chance_of_purity`."""
    counts = counts[counts.any(axis=1)]
    sizes = counts.sum(axis=1)
    repeats = sizes > 1
    if not repeats.any() or np.count_nonzero(counts.any(axis=0)) < 2:
        return 1.0, 1.0
    agreeing = np.sum(counts * (counts - 1), axis=1)[repeats] / (sizes[repeats] - 1)
    agreement = agreeing.sum() / sizes[repeats].sum()
    by_chance = np.sum((counts.sum(axis=0) / sizes.sum()) ** 2)
    shares = counts / sizes[:, None]
    beside = np.sum(shares[1:] * shares[:-1], axis=1)
    base = max(by_chance, beside.mean() if len(beside) else 1)
    purity = float((agreement - by_chance) / (1 - by_chance))
    if agreement <= base:
        return purity, 1.0
    # Chernoff's bound. A set counts for a few rows at most, or one large set would settle it.
    seen = np.clip([agreement, 1 - agreement], 1e-12, 1)
    divergence = np.sum(seen * np.log(seen / [base, 1 - base]))
    return purity, float(np.exp(-divergence * np.sum(np.minimum(sizes, SMALL_SET) - 1)))


def _is_matched(counts: np.ndarray) -> bool:
    """Tell whether nearly every set holds one row of the smallest class among others."""
    totals = counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return False
    cases = counts[:, np.where(totals > 0, totals, np.inf).argmin()]
    sizes = counts.sum(axis=1)
    matched = (cases == 1) & (sizes > 1)
    # At best, a set drawn at random holds exactly one case half of the time.
    excess = matched.sum() - (~matched).sum()
    return bool(matched.mean() >= NEARLY_ALL and 0.5**excess < UNLIKELY_MATCH)
