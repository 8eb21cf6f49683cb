defaults: [shared/breast_paper@_here_, _self_]

title: Breast tumour biomarkers
simulated: true
credit: Simulated from the summary tables of Mohammed, Al-Timemy and Escudero (2020)
caveats:
  - >-
    The paper's 181 patients are private. These are simulated from its means, deviations and ranges,
    with independent columns, so they test the method and say nothing new about the disease.
fetch: {simulate: breast}
data:
  kind: table
  path: breast.csv
  label: diagnosis
  nominal: [Mens. cycle status, FUT2 gene type, Lewis blood type]
positive: malignant
normal: normal
adjust:
  - where: {method: [two_stage, two_stage_cfs], protocol: paper}
    set: {smote_percent: [150, 450]}  # the paper's 256 and 221 rows
published:
  - {method: two_stage, base: naive_bayes, task: stage1, accuracy: 0.941, mcc: 0.889}
  - {method: two_stage, base: logistic, task: stage1, accuracy: 0.934, mcc: 0.867}
  - {method: two_stage, base: decision_stump, task: stage1, accuracy: 0.93, mcc: 0.86}
  - {method: two_stage, base: one_r, task: stage1, accuracy: 0.914, mcc: 0.828}
  - {method: two_stage_cfs, base: naive_bayes, task: stage1, accuracy: 0.949}
  - {method: two_stage, base: naive_bayes, task: stage2, accuracy: 1.0, mcc: 1.0}
  - {method: two_stage, base: logistic, task: stage2, accuracy: 0.995, mcc: 0.991}
  - {method: two_stage, base: decision_stump, task: stage2, accuracy: 1.0, mcc: 1.0}
  - {method: two_stage, base: one_r, task: stage2, accuracy: 1.0, mcc: 1.0}
