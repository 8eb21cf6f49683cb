_target_: biorepro.methods.NaiveBayesClassifier
about:
  title: Naive Bayes
  description: >-
    Naive Bayes used one normal distribution for each class and numeric feature.
