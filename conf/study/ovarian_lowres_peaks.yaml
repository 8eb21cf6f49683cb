title: Ovarian cancer, peaks of the low-resolution SELDI-TOF spectra from m/z 1,000
credit: FDA-NCI Clinical Proteomics Program, ovarian data set 8-7-02
caveats:
  - >-
    The classes can be told apart below m/z 10, where there is no protein, so they differ in how they
    were run. Leaving out the low masses removes that sign, and may not remove its cause.
fetch: {download: ovarian_lowres}
data:
  kind: spectra
  path: .
  align: peaks
  mz_min: 1000
  class_names: {Ovarian Cancer: cancer, Control: normal}
positive: cancer
normal: normal
design: {kind: kfold, n_splits: 10, n_repeats: 2}
main: {method: auto}
table:
  - {method: [auto, one_pass_knn, smo, knn, majority]}
