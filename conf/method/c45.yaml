_target_: biorepro.methods.C45Classifier
about:
  title: C4.5
  description: >-
    C4.5 grew a pruned decision tree by gain ratio.
