defaults: [shared/ovarian_paper@_here_, _self_]

title: Ovarian cancer, raw low-resolution SELDI-TOF spectra
credit: FDA-NCI Clinical Proteomics Program, ovarian data set 8-7-02
caveats:
  - The published figures are for another cohort and instrument, so they are only a point of reference.
  - >-
    The classes can be told apart below m/z 10, where there is no protein. So they differ in how they
    were run, and a high score need not reflect the disease.
fetch: {download: ovarian_lowres}
data:
  kind: spectra
  path: .
  align: intersect
  class_names: {Ovarian Cancer: cancer, Control: normal}
