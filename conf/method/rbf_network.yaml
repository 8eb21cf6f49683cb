_target_: biorepro.methods.RBFNetworkClassifier
about:
  title: RBF network
  description: >-
    The RBF network fed Gaussian units, found by k-means within each class, to logistic
    regression.
