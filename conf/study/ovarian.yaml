defaults: [shared/ovarian_paper@_here_, _self_]

title: Ovarian cancer, SELDI-TOF spectra reduced to 4,000 features
credit: >-
  Conrads et al. (2004), FDA-NCI Clinical Proteomics Program; reduced by MathWorks and published by
  Brunton and Kutz
caveats:
  - These are the paper's 216 patients, but 4,000 features and not its 39,905.
  - The 4,000 features may have been chosen with the labels, which no protocol can undo.
fetch: {download: ovarian}
data:
  kind: matrix
  path: ovariancancer_obs.csv
  labels: ovariancancer_grp.csv
  class_names: {Cancer: cancer, Normal: normal}
