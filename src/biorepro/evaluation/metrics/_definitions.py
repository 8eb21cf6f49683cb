"""Each score's name, meaning and format, for reports, the terminal and MLflow alike."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Estimate:
    """A score with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def spanning(cls, value: float, *intervals: tuple[float, float]) -> Estimate:
        """Give a share the interval that holds all of `intervals`, within 0 and 1."""
        lows, highs = zip(*intervals, strict=True)
        low, high = min(value, *lows), max(value, *highs)
        return cls(float(value), float(max(0, low)), float(min(1, high)))


@dataclass(frozen=True)
class Metric:
    """How a score is named, explained and printed.

    Examples
    --------
    >>> METRICS["sensitivity"].describe(Estimate(0.812, 0.75, 0.861))
    '81.2% (75.0 to 86.1)'
    >>> METRICS["auc"].describe(Estimate(0.9231, 0.892, 0.955))
    '0.923 (0.892 to 0.955)'
    """

    title: str
    meaning: str
    percent: bool = True

    def format(self, value: float) -> str:
        """Print a value. A share with any miss is not rounded up to 100%."""
        if not self.percent:
            return f"{value:z.3f}"
        return f"{min(value, 0.999) if round(value, 9) < 1 else value:z.1%}"

    def interval(self, estimate: Estimate) -> str:
        """Print an interval, without its unit."""
        low, high = (self.format(end).removesuffix("%") for end in (estimate.low, estimate.high))
        return f"{low} to {high}"

    def describe(self, estimate: Estimate) -> str:
        """Print a value with its interval."""
        return f"{self.format(estimate.value)} ({self.interval(estimate)})"


ACCURACY = "accuracy"
BALANCED = "balanced_accuracy"
BY_PATIENT = "balanced_accuracy_by_patient"
WITHIN_BATCH = "balanced_accuracy_within_batch"

METRICS = {
    ACCURACY: Metric("accuracy", "The share of all samples that are given their own class."),
    BALANCED: Metric(
        "balanced accuracy",
        "The share of each class that is recognised, averaged over the classes, so that a rare "
        "class counts as much as a common one.",
    ),
    BY_PATIENT: Metric(
        "balanced accuracy by patient",
        "The share of each class that is recognised, averaged over the classes, with each patient "
        "counted once.",
    ),
    WITHIN_BATCH: Metric(
        "balanced accuracy within batches",
        "The share of each class that is recognised, averaged over the classes, in the batches "
        "that hold more than one class, so that telling the batch gains nothing.",
    ),
    "sensitivity": Metric("sensitivity", "The share of a class's samples that are recognised."),
    "specificity": Metric(
        "specificity", "The share of the other classes' samples that are not taken for it."
    ),
    "ppv": Metric(
        "positive predictive value",
        "Of the samples that are given a class, the share that have it.",
    ),
    "npv": Metric(
        "negative predictive value",
        "Of the samples that are not given a class, the share that do not have it.",
    ),
    "precision": Metric(
        "precision", "Each class's positive predictive value, weighted by the size of the class."
    ),
    "recall": Metric("recall", "Each class's sensitivity, weighted by its size: the accuracy."),
    "mcc": Metric(
        "Matthews correlation",
        "How well the answers agree with the labels: 0 is chance and 1 is perfect.",
        percent=False,
    ),
    "auc": Metric(
        "AUC",
        "The chance that a sample of a class is ranked above one of another: 0.5 is chance and 1 "
        "is perfect.",
        percent=False,
    ),
    "brier": Metric(
        "Brier score", "The mean squared error of the probabilities: 0 is perfect.", percent=False
    ),
    "calibration_slope": Metric(
        "calibration slope",
        "1 if the probabilities are as sure as they should be, and lower if they are too sure.",
        percent=False,
    ),
    "calibration_intercept": Metric(
        "calibration intercept",
        "0 if the probabilities are right on average, and negative if they are too high.",
        percent=False,
    ),
}
