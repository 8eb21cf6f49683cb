_target_: biorepro.methods.SMOClassifier
C: 1.0
calibrate: false
about:
  title: SMO
  description: >-
    SMO is a linear support vector machine (C = $C) on min-max scaled features; as a base learner, its
    probabilities were calibrated.
  as_base: {calibrate: true}  # pairwise votes give no usable confidence
