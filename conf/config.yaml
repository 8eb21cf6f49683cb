# Hydra's root. The other keys of a run are in params.yaml.
defaults:
  - schema
  - study: null
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null
  sweep:
    dir: .cache/launcher/${now:%Y-%m-%d_%H-%M-%S}
    subdir: .
