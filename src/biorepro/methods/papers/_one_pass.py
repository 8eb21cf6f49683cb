"""One-pass clustering, then cosine kNN over the centroids."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numba import njit
from scipy.sparse import csc_array
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils._param_validation import Interval, StrOptions

from biorepro._compiled import compiled
from biorepro.methods.core._base import ColumnClassifier, encode_labels
from biorepro.methods.core._columns import Preparation, encode_input, has_gaps
from biorepro.methods.core._inner_folds import encode_groups, inner_folds

# Two samples merge only if one is the other's nearest, so the upper tail is where results differ.
_QUANTILES = np.array([0.05, 0.5, 0.75, 0.875, 0.94, 0.97, 0.985, 0.995])
_GRAM_ROWS = 2000  # the largest Gram matrix that a fit builds, and the rows that the search sees
_SAMPLED_ROWS = 32  # whose pairs give the quantiles
_TIE_BREAK = 1e-9  # added to the nearest centroid's vote, and halved for each next one
_NUDGE = 1e-12  # lifts a threshold above its pair's cosine, so that rounding cannot merge the pair
_BLOCK_CELLS = 2**21  # cosines of queries and centroids that are held at a time: 16 MB


class OnePassKNNClassifier(ColumnClassifier):
    """Cluster the training rows in one pass, and classify by the most similar centroids.

    The method of Arieshanti, Purwananto and Tjandrasa (2013), sections 2.2 and 2.3. A row joins
    the most similar centroid if their cosine exceeds `threshold` and their labels agree.
    Otherwise it starts a cluster.

    Parameters
    ----------
    threshold : float in [-1, 1], optional
        By default, the quantile of the training rows' cosines that scores best in inner folds.
    n_neighbors : int
        How many centroids vote. A tie goes to the class of the most similar one.
    compare : {"all", "class"}
        Whether a row is compared with all centroids, or only with those of its class.
    precomputed : bool
        Whether `X` holds dot products with the training rows; see `on_gram`.
    random_state : int, optional
        Shuffles the rows, since the clusters depend on their order.

    Attributes
    ----------
    threshold_ : float
    clusters_ : ndarray of shape (n_rows,)
        The cluster of each training row.
    cluster_labels_ : ndarray of shape (n_clusters,)
        Each cluster's index into `classes_`.
    centroids_ : ndarray of shape (n_clusters, n_features)
        Each cluster's mean, scaled to unit length. Absent if `precomputed`.
    summary_ : dict
        The number of "clusters", and the "threshold".

    Notes
    -----
    The paper gives neither the threshold nor k, and leaves `compare` open. Columns are not
    scaled. Gaps take the training mean or mode. A row of zeros has cosine 0 with every other.

    Examples
    --------
    >>> X = [[1, 0], [9, 1], [0, 1], [1, 9]]
    >>> model = OnePassKNNClassifier(threshold=0.9).fit(X, ["a", "a", "b", "b"])
    >>> model.summary_
    {'clusters': 2, 'threshold': 0.9}
    >>> model.predict([[2, 5]]).tolist()
    ['b']
    """

    keeps_rows = True  # a cluster may have one member
    __metadata_request__fit = {"groups": True}
    _parameter_constraints: dict = {
        "threshold": [Interval(Real, -1, 1, closed="both"), None],
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "compare": [StrOptions({"all", "class"})],
        "precomputed": ["boolean"],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        *,
        threshold: float | None = None,
        n_neighbors: int = 1,
        compare: str = "all",
        precomputed: bool = False,
        random_state: Any = None,
    ) -> None:
        self.threshold = threshold
        self.n_neighbors = n_neighbors
        self.compare = compare
        self.precomputed = precomputed
        self.random_state = random_state

    def on_gram(self) -> Self:
        """Give an unfitted copy that takes dot products and makes the same predictions.

        With `K = X @ X.T`, fit it on `K[train][:, train]` and predict on `K[test][:, train]`.
        """
        return clone(self).set_params(precomputed=True)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Cluster the rows. The search for a threshold keeps each of the `groups` in one fold."""
        self._validate_params()
        X = encode_input(self, X, reset=True)
        self.classes_, y = encode_labels(X, y)
        self.n_classes_ = len(self.classes_)
        self.present_ = np.arange(self.n_classes_)
        if not self.precomputed:
            self.preparation_ = Preparation.fit(X, self.columns_.n_levels)
            X = self.preparation_.transform(X)
        elif X.shape[0] != X.shape[1] or has_gaps(X):
            raise ValueError(f"Dot products must be a square matrix with no NaN; X is {X.shape}.")

        rng = np.random.default_rng(self.random_state)
        order, groups = rng.permutation(len(X)), encode_groups(groups, len(X))
        # A wide table is clustered faster through its dot products.
        dual = self.precomputed or len(X) <= min(X.shape[1], _GRAM_ROWS)
        rows = _gram(X) if dual and not self.precomputed else np.require(X, requirements="W")

        if self.threshold is None:
            seen = order[:_GRAM_ROWS]
            gram = rows[seen].take(seen, axis=1) if dual else _gram(rows[seen])
            self.threshold_ = self._choose_threshold(gram, y[seen], groups[seen], rng)
        else:
            self.threshold_ = float(self.threshold)

        self.clusters_, self.cluster_labels_, _, self.inverse_norms_ = _cluster(
            rows, dual, y, order, self.threshold_, self.compare == "class"
        )
        self.members_ = csc_array((np.ones(len(X)), self.clusters_, np.arange(len(X) + 1)))
        if not self.precomputed:
            self.centroids_ = self._sum_by_cluster(X)
        self.summary_ = {"clusters": len(self.cluster_labels_), "threshold": self.threshold_}
        return self

    def _choose_threshold(
        self, gram: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
    ) -> float:
        # The rows are shuffled, so the pairs of the first few are a fair sample of all pairs.
        norms = np.sqrt(np.abs(gram.diagonal()))
        norms[norms == 0] = 1
        cosines = gram[:_SAMPLED_ROWS] / norms[:_SAMPLED_ROWS, None] / norms
        cosines = np.sort(cosines[np.arange(len(cosines))[:, None] < np.arange(len(gram))])
        if not len(cosines):
            return 1.0
        thresholds = np.minimum(cosines[(_QUANTILES * len(cosines)).astype(int)] + _NUDGE, 1)

        folds = inner_folds(y, groups, rng)
        rows = np.arange(len(y))
        held_out = [folds == fold for fold in range(folds.max() + 1)]
        splits = [(rows[~held], rows[held], y[held]) for held in held_out]
        best, fewest = 1.0, np.inf
        for threshold in thresholds.tolist():  # of equals, the first has the fewest clusters
            errors = 0
            for train, held, truth in splits:
                _, labels, sums, inverse_norms = _cluster(
                    gram, True, y, train, threshold, self.compare == "class"
                )
                votes = self._vote(sums, inverse_norms, held, labels)
                errors += int(np.count_nonzero(votes.argmax(axis=1) != truth))
                if errors >= fewest:
                    break
            if errors < fewest:
                best, fewest = threshold, errors
        return best

    def _sum_by_cluster(self, rows: np.ndarray) -> np.ndarray:
        """Add up each cluster's `rows`, and divide by the length of its sum of samples."""
        sums = self.members_ @ rows
        sums *= self.inverse_norms_[:, None]
        return sums

    def _proba(self, X: np.ndarray) -> np.ndarray:
        labels, proba = self.cluster_labels_, []
        step = max(1, _BLOCK_CELLS // len(labels))
        for start in range(0, len(X), step):
            batch = X[start : start + step]
            # A query's own length scales all its cosines alike, so it is left out.
            if self.precomputed:
                dots = self._sum_by_cluster(batch.T)
            else:
                dots = self.centroids_ @ self.preparation_.transform(batch).T
            queries, ones = np.arange(dots.shape[1]), np.ones(len(labels))
            proba.append(self._vote(dots, ones, queries, labels))
        return np.concatenate(proba)

    def _vote(
        self, dots: np.ndarray, inverse_norms: np.ndarray, queries: np.ndarray, labels: np.ndarray
    ) -> np.ndarray:
        """Give the shares of the vote for the `queries` columns of (n_clusters, n) dot products."""
        votes, k = np.zeros((len(queries), self.n_classes_)), min(self.n_neighbors, len(labels))
        _share_votes(votes, dots, inverse_norms, queries, labels, k)
        return votes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.precomputed
        tags.input_tags.allow_nan = not self.precomputed
        return tags


def _gram(X: np.ndarray) -> np.ndarray:
    return X @ X.T


def _cluster(
    rows: np.ndarray,
    dual: bool,
    y: np.ndarray,
    order: np.ndarray,
    threshold: float,
    own_class: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Give each row's cluster, and each cluster's label, sum of `rows` and 1 / length.

    A cosine ignores length, so a sum serves as the centroid. If `dual`, `rows` is a Gram matrix,
    and a sum of its rows then holds that centroid's dot product with every sample.
    """
    # Arrays that are made inside a kernel are slow to compile, and to return.
    clusters, labels = np.empty(len(rows), np.intp), np.empty(len(order), np.intp)
    sums = np.empty((len(order), rows.shape[1]))
    squares, inverse_norms = np.empty(len(order)), np.empty(len(order))
    n = _fill_clusters(
        rows, dual, y, order, threshold, own_class, clusters, labels, sums, squares, inverse_norms
    )
    return clusters, labels[:n], sums[:n], inverse_norms[:n]


@compiled(fastmath={"reassoc", "contract"})
def _fill_clusters(
    rows: np.ndarray,
    dual: bool,
    y: np.ndarray,
    order: np.ndarray,
    threshold: float,
    own_class: bool,
    clusters: np.ndarray,
    labels: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    inverse_norms: np.ndarray,
) -> int:
    width, n_clusters = rows.shape[1], 0
    for i in order:
        row = rows[i]
        best, best_score, best_dot = -1, -np.inf, 0.0
        for c in range(n_clusters):
            if own_class and labels[c] != y[i]:
                continue
            dot = sums[c, i] if dual else _dot(sums[c], row)
            if dot * inverse_norms[c] > best_score:
                best, best_score, best_dot = c, dot * inverse_norms[c], dot

        square = row[i] if dual else _dot(row, row)
        cosine = min(best_score / np.sqrt(square), 1.0) if square > 0 else 0.0
        if best >= 0 and labels[best] == y[i] and cosine > threshold:
            squares[best] += 2 * best_dot + square
            for j in range(width):
                sums[best, j] += row[j]
        else:
            best, n_clusters = n_clusters, n_clusters + 1
            labels[best], squares[best] = y[i], square
            for j in range(width):
                sums[best, j] = row[j]
        clusters[i] = best
        inverse_norms[best] = 1 / np.sqrt(squares[best]) if squares[best] > 0 else 0.0
    return n_clusters


@njit(inline="always")
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    dot = 0.0
    for j in range(len(a)):
        dot += a[j] * b[j]
    return dot


@compiled()
def _share_votes(
    votes: np.ndarray,
    dots: np.ndarray,
    inverse_norms: np.ndarray,
    queries: np.ndarray,
    labels: np.ndarray,
    k: int,
) -> None:
    for q in range(len(queries)):
        last, last_score, tie_break, total = -1, np.inf, _TIE_BREAK, 0.0
        for _ in range(k):
            best, best_score = 0, -np.inf
            for c in range(len(labels)):
                score = dots[c, queries[q]] * inverse_norms[c]
                # Centroids vote from the most similar down, and equals in their own order.
                if score > best_score and (score, -c) < (last_score, -last):
                    best, best_score = c, score
            votes[q, labels[best]] += 1 + tie_break
            total += 1 + tie_break
            last, last_score, tie_break = best, best_score, tie_break / 2
        for label in range(votes.shape[1]):
            votes[q, label] /= total
