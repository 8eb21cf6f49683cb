# The design, table and published figures of the three ovarian studies.
paper: >-
  Arieshanti, Purwananto and Tjandrasa (2013). Ovarian cancer identification using one-pass
  clustering and k-nearest neighbors. TELKOMNIKA 11(4), 797-802. doi:10.12928/TELKOMNIKA.v11i4.1645
positive: cancer
normal: normal
design: {kind: kfold, n_splits: 10, n_repeats: 10}
protocols: [strict, paper]
main: {method: one_pass_knn}
table:
  - {method: [auto, one_pass_knn, majority]}
  - {method: [complement_nb, naive_bayes, multinomial_nb, smo, rbf_network, c45, random_forest, knn]}
  - {method: [bayes_net, mlp, voted_perceptron, logistic]}  # these ran out of the authors' memory
  - {method: one_pass_knn, threshold: [0.9, 0.95, 0.97, 0.98, 0.985, 0.99, 0.995, 0.999]}
published:
  - {method: one_pass_knn, accuracy: 0.978, sensitivity: 0.979, specificity: 0.977}
  - {method: complement_nb, accuracy: 0.768}
  # The paper's table says naive Bayes and its text says multinomial, so both get the figure.
  - {method: naive_bayes, accuracy: 0.746}
  - {method: multinomial_nb, accuracy: 0.746}
  - {method: smo, accuracy: 0.968}
  - {method: rbf_network, accuracy: 0.86}
  - {method: c45, accuracy: 0.83}
  - {method: random_forest, accuracy: 0.847}
  - {method: knn, accuracy: 0.885}
claims:
  - text: One-pass kNN is more accurate than every other classifier in the paper's table
    best: {method: one_pass_knn}
    among:
      - method: [one_pass_knn, complement_nb, naive_bayes, multinomial_nb, smo, rbf_network, c45, random_forest, knn]
  - text: One-pass kNN is more accurate than plain 1-NN
    best: {method: one_pass_knn}
    among: [{method: [one_pass_knn, knn]}]
