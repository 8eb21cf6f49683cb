_target_: biorepro.methods.AutoClassifier
about:
  title: auto
  description: >-
    The auto method blended shrinkage linear discriminant analysis, penalised logistic regression,
    a forest of 150 randomised trees and, for up to 200 features, a Gaussian kernel discriminant.
    The weights of the blend and its calibration were fitted by five-fold cross-validation within
    the training data.
