_target_: biorepro.methods.MultinomialNBClassifier
about:
  title: Multinomial NB
  description: >-
    Multinomial naive Bayes used add-one smoothing, with negative values clipped at zero.
