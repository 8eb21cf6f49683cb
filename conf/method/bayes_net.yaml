_target_: biorepro.methods.BayesNetClassifier
about:
  title: Bayes net
  description: >-
    The Bayes net had the class as each feature's only parent, after MDL discretisation.
