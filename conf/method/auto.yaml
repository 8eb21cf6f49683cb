_target_: biorepro.methods.AutoClassifier
about:
  title: auto
  description: >-
    The auto method chose, inside each training fold and with the same groups, among shrinkage
    LDA with and without a power transform, logistic regression and kernel LDA, and
    self-trained its choice where rows were unlabeled.
