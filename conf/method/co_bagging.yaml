_target_: biorepro.methods.CoBaggingClassifier
n_estimators: 3
about:
  title: Co-Bagging
  description: >-
    Co-Bagging let each of $n_estimators bootstrapped learners learn from rows that the others
    labeled.
  base: c45
  semi_supervised: true
