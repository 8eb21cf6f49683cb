# The papers, on public data: `dvc repro pipelines/papers/dvc.yaml`.
studies:
  - ovarian
  - ovarian_lowres
  - ovarian_lowres_peaks
  # - ovarian_highres  # the paper's own raw spectra: about 1 GB to download
  - blood_cells
  - breast
  - pancreas

seed: 0  # the root of all random choices
permutations: 0  # label shuffles for a permutation test of `auto` and the main method
n_jobs: -1  # the cores to use; -1 is all

# null leaves each study's table as it is.
method: null
base: null
protocol: null
labeled_ratio: null
threshold: null
