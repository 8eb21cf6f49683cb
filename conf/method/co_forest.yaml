_target_: biorepro.methods.CoForestClassifier
threshold: 0.75  # the confidence that the other trees need to label a row
n_estimators: 6
about:
  title: Co-Forest
  description: >-
    Co-Forest regrew each of $n_estimators random trees on rows that the others labeled.
  semi_supervised: true
