# The studies that `dvc repro` runs, each a file in conf/study. `biorepro add` lists yours here.
studies:
  - demo_spectra
  - demo_cells
  - demo_biomarkers
  - wdbc

seed: 0  # the root of all random choices
permutations: 0  # label shuffles for a permutation test of `auto` and the main method
n_jobs: -1  # the cores to use; -1 is all

# null leaves each study's table as it is. Try one with `dvc exp run -S labeled_ratio=0.2`.
method: null
base: null
protocol: null
labeled_ratio: null
threshold: null
