"""The outer layer: configuration, stages, the trial cache, MLflow and the command line."""
