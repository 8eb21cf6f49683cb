_target_: biorepro.methods.TwoStageClassifier
k_neighbors: 5
smote_percent: null  # null balances the classes; or a percentage for each stage
selector:
  _target_: biorepro.methods.CFSSelector
about:
  title: Two-stage with CFS
  description: >-
    The two-stage classifier was also run with correlation-based feature selection (CFS),
    fitted after SMOTE (k = $k_neighbors) in each stage of each training fold.
  base: naive_bayes
  two_stage: true
  shares: two_stage
