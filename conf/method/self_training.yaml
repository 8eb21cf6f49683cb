_target_: biorepro.methods.SelfTrainingClassifier
threshold: 0.95  # the confidence that a row needs to be labeled
selection: confidence  # or quota: the best few rows of each class in each round
max_iter: 40
about:
  title: Self-training
  description: >-
    Self-training labeled rows by $selection for up to $max_iter rounds.
  base: knn
  semi_supervised: true
  shares: enssl
