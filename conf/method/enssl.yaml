_target_: biorepro.methods.EnSSLClassifier
threshold: 0.95  # above this confidence one member decides; otherwise the three vote
about:
  title: EnSSL
  description: >-
    EnSSL (Livieris et al. 2018) took the most confident of Self-training, Co-training and
    Tri-training where its confidence exceeded the threshold, and their majority vote elsewhere.
  base: knn
  semi_supervised: true
  shares: enssl
