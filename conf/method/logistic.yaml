_target_: biorepro.methods.LogisticClassifier
ridge: 1.0e-8
about:
  title: Logistic
  description: >-
    Logistic regression used standardised features and a ridge of $ridge.
