"""The names of a report's files. Every report has them all, since DVC needs each of its outputs."""

# These name single samples, so they never go into git or to a tracking server.
PRIVATE_FILES = ("heldout.csv", "quality.csv", "review.html")
REPORT_FILES = (
    *("index.html", "confusion.html", "README.md", "figures", "formula.txt"),
    *("results.csv", "classes.csv", "subgroups.csv", "comparisons.csv", "features.csv"),
    *("peaks.csv", "confusion.csv", "scores.csv"),
    *("data.json", "metrics.json", "confusion.json", "manuscript.json"),
    *PRIVATE_FILES,
)
