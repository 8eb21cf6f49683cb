_target_: biorepro.methods.TriTrainingClassifier
about:
  title: Tri-training
  description: >-
    Tri-training let each pair of three bootstrapped learners label rows for the third.
  base: knn
  semi_supervised: true
  shares: enssl
