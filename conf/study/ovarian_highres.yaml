defaults: [shared/ovarian_paper@_here_, _self_]

title: Ovarian cancer, the paper's raw high-resolution SELDI-TOF spectra
credit: Conrads et al. (2004), FDA-NCI Clinical Proteomics Program
fetch: {download: ovarian_highres}
data:
  kind: spectra
  path: .
  align: intersect
  class_names: {Cancer: cancer, Normal: normal}
