_target_: biorepro.methods.CoTrainingClassifier
about:
  title: Co-training
  description: >-
    Co-training let two learners on disjoint features label rows for each other.
  base: knn
  semi_supervised: true
  shares: enssl
