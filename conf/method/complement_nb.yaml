_target_: biorepro.methods.ComplementNBClassifier
about:
  title: Complement NB
  description: >-
    Complement naive Bayes used add-one smoothing, with negative values clipped at zero.
