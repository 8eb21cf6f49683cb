title: Tumour biomarkers
simulated: true
fetch: {simulate: biomarkers}
data: {kind: table, path: biomarkers.csv, label: diagnosis, id: patient_id}
positive: malignant
normal: normal
design: {kind: kfold, n_splits: 5, n_repeats: 2}
main: {method: two_stage, base: naive_bayes}
table:
  - {method: [auto, majority]}
  - {method: two_stage, base: [naive_bayes, logistic]}
