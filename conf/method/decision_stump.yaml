_target_: biorepro.methods.DecisionStumpClassifier
about:
  title: Decision stump
  description: >-
    The decision stump made the one split of lowest class entropy.
