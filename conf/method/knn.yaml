_target_: biorepro.methods.KNNClassifier
n_neighbors: 1
about:
  title: $n_neighbors-NN
  description: >-
    $n_neighbors-NN used Euclidean distance on min-max scaled features.
  as_base: {n_neighbors: 3}  # one neighbour gives no usable confidence
