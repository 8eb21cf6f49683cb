# biorepro run -m hydra/launcher=slurm ...    Needs `pip install ".[slurm]"`.
defaults:
  - submitit_slurm

partition: null  # null takes the cluster's default
account: null
timeout_min: 60
cpus_per_task: 1  # a trial uses one thread
mem_gb: 2
array_parallelism: 64
