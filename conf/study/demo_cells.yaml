title: White blood cells
simulated: true
fetch: {simulate: cells}
data: {kind: images, path: .}
design: {kind: kfold, n_splits: 5, n_repeats: 1}
labeled_ratios: [0.1, 0.4]
main: {method: enssl, base: knn}
adjust:  # kNN on the labeled rows alone is the same learner as the base of the others
  - {where: {method: knn}, set: {n_neighbors: 3}}
table:
  - {method: [auto, enssl, self_training, co_training, tri_training, knn, majority]}
