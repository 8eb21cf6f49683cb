_target_: sklearn.dummy.DummyClassifier
about:
  title: Majority class
  description: >-
    The baseline is the share of the largest class.
  baseline: true
