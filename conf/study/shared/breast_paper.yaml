# The design and table of the breast and pancreas studies.
paper: >-
  Mohammed, Al-Timemy and Escudero (2020). Two-stage classification of breast tumor biomarkers for
  Iraqi women. Al-Khwarizmi Engineering Journal 16(3), 1-10.
design: {kind: loo}
protocols: [strict, paper]
main: {method: two_stage, base: naive_bayes}
table:
  - {method: [auto, majority]}
  - {method: [two_stage, two_stage_cfs], base: [naive_bayes, logistic, decision_stump, one_r]}
claims:
  - text: No other of the four classifiers is more accurate than naive Bayes
    best: {base: naive_bayes}
    among: [{method: two_stage}]
  - text: CFS does not lower the accuracy of naive Bayes
    best: {method: two_stage_cfs}
    among: [{base: naive_bayes}]
