_target_: biorepro.methods.TwoStageClassifier
k_neighbors: 5
smote_percent: null  # null balances the classes; or a percentage for each stage
about:
  title: Two-stage
  description: >-
    The two-stage classifier (Mohammed et al. 2020) separated normal from abnormal and then the
    abnormal classes from each other, with SMOTE (k = $k_neighbors) in each stage.
  base: naive_bayes
  two_stage: true
  shares: two_stage
