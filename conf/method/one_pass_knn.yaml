_target_: biorepro.methods.OnePassKNNClassifier
threshold: null  # the cosine similarity that joins a cluster; null chooses it inside each fold
n_neighbors: 1
compare: all  # or class: a sample meets only the centroids of its own class
about:
  title: One-pass kNN
  description: >-
    One-pass clustering (Arieshanti et al. 2013) reduced the training samples to centroids, and
    cosine $n_neighbors-NN over the centroids classified; unless stated, the similarity
    threshold was chosen inside each training fold.
