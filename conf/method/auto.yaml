_target_: biorepro.methods.AutoClassifier
about:
  title: auto
  description: >-
    The auto method chose, inside each training fold and with the same groups, among shrinkage
    LDA with and without a power transform, logistic regression and kernel LDA. It self-trains
    its choice if any rows are unlabeled.
