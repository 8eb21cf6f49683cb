"""Log results to MLflow."""
