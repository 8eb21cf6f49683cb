defaults: [shared/breast_paper@_here_, _self_]

title: Pancreatic cancer, urine and blood biomarkers
credit: Debernardi et al. (2020), doi:10.1371/journal.pmed.1003489
caveats:
  - The paper did not use this cohort. It is real data with the same three classes as the paper's private one.
fetch: {download: pancreas}
data:
  kind: table
  path: Debernardi et al 2020 data.csv
  label: diagnosis
  class_names: {"1": control, "2": benign, "3": cancer}
  id: sample_id
  batch: [patient_cohort, sample_origin]
  drop:
    stage: it is filled for cancer only
    benign_sample_diagnosis: it is filled for benign cases only
positive: cancer
normal: control
