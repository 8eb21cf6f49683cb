_target_: biorepro.methods.DemocraticCoClassifier
about:
  title: Democratic-Co
  description: >-
    Democratic-Co let 3-NN, naive Bayes and C4.5 teach each other by weighted majority.
  semi_supervised: true
