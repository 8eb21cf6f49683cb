_target_: biorepro.methods.OneRClassifier
about:
  title: OneR
  description: >-
    OneR kept the single-feature rule with the fewest training errors.
