title: Serum spectra
simulated: true
fetch: {simulate: spectra}
data: {kind: spectra, path: ., align: intersect}
positive: cancer
normal: normal
design: {kind: kfold, n_splits: 5, n_repeats: 2}
main: {method: one_pass_knn}
table:
  - {method: [auto, one_pass_knn, knn, naive_bayes, majority]}
