_target_: biorepro.methods.RandomForestClassifier
n_estimators: 100
about:
  title: Random forest
  description: >-
    The random forest had $n_estimators trees.
