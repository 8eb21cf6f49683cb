title: White blood cell types
paper: >-
  Livieris, Pintelas, Kanavos and Pintelas (2018). Identification of blood cell subtypes from images
  using an improved SSL algorithm. Biomedical Journal of Scientific & Technical Research 9(1).
credit: Parthasarathy and Mooney; from the BCCD photographs by Shenggan, cosmicad and akshaylamba
caveats:
  - >-
    Our copy of the paper lacks its result tables and names no image features, so its claims are
    tested and no published accuracy is shown.
  - The 12,515 images show only 343 cells. Which cell each image shows is model-labelled.
fetch: {download: blood_cells}
data:
  kind: images
  path: .
  sheet: samples.csv
  file: file
  label: label
  group: cell
  test: split=TEST
  folders: []
  keep_empty: true  # a few augmented images lost their cell: leaving them out would flatter the score
n_seeds: 3
protocols: [strict, paper]
labeled_ratios: [0.1, 0.2, 0.3, 0.4]
main: {method: enssl, base: knn}
adjust:  # on the labeled rows alone, these are the same learners as the bases of the others
  - {where: {method: knn}, set: {n_neighbors: 3}}
  - {where: {method: smo}, set: {calibrate: true}}
table:
  - {method: [auto, majority]}
  - {method: [enssl, self_training, co_training, tri_training], base: [knn, naive_bayes, smo, c45]}
  - {method: [co_forest, co_bagging, democratic_co]}
  - {method: [knn, naive_bayes, smo, c45]}
  - {method: enssl, base: knn, threshold: [0.5, 0.7, 0.9, 1.0]}
claims:
  - text: EnSSL is more accurate than its three members, for every base learner and labeled ratio
    best: {method: enssl}
    among: [{method: [enssl, self_training, co_training, tri_training]}]
    for_each: [base, labeled_ratio]
  - text: kNN is the best base learner, for every method and labeled ratio
    best: {base: knn}
    among: [{method: [enssl, self_training, co_training, tri_training]}]
    for_each: [method, labeled_ratio]
  - text: EnSSL with kNN is more accurate than Co-Forest, Co-Bagging and Democratic-Co at every ratio
    best: {method: enssl}
    among: [{method: enssl, base: knn}, {method: [co_forest, co_bagging, democratic_co]}]
    for_each: [labeled_ratio]
