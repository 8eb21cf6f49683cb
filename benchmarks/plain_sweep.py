"""The sweep's peer: an ordinary Hydra job that fits one setting and logs it to MLflow."""

from dataclasses import dataclass
from pathlib import Path

import hydra
import mlflow
import numpy as np
from hydra.core.config_store import ConfigStore
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix, f1_score
from sklearn.model_selection import StratifiedKFold, train_test_split

from biorepro.data import Dataset
from biorepro.methods import EnSSLClassifier


@dataclass
class Config:
    """One setting."""

    data: str = ""
    labeled_ratio: float = 0.1
    threshold: float = 0.95


ConfigStore.instance().store("config", Config)


@hydra.main(config_name="config", version_base="1.3")
def main(config: Config) -> None:
    """Cross-validate EnSSL, and log its scores and confusion matrix."""
    data = Dataset.load(Path(config.data))
    X, y, predicted = data.X, data.y, np.empty_like(data.y)
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        shown = y.copy()
        _, hidden = train_test_split(
            train, train_size=config.labeled_ratio, stratify=y[train], random_state=0
        )
        shown[hidden] = -1
        model = EnSSLClassifier(threshold=config.threshold, views=data.layout.views, random_state=0)
        predicted[test] = model.fit(X[train], shown[train]).predict(X[test])

    mlflow.set_tracking_uri("sqlite:///mlflow.db")
    with mlflow.start_run():
        mlflow.log_params({"labeled_ratio": config.labeled_ratio, "threshold": config.threshold})
        mlflow.log_metrics(
            {
                "accuracy": accuracy_score(y, predicted),
                "balanced_accuracy": balanced_accuracy_score(y, predicted),
                "f1": f1_score(y, predicted, average="macro"),
            }
        )
        mlflow.log_dict({"counts": confusion_matrix(y, predicted).tolist()}, "confusion.json")


if __name__ == "__main__":
    main()
