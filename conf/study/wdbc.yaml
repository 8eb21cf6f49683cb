title: Wisconsin breast cancer
credit: Wolberg, Street and Mangasarian (UCI Machine Learning Repository), as shipped with scikit-learn
fetch: {simulate: wdbc}  # writes scikit-learn's copy of the real data as a CSV file
data: {kind: table, path: wdbc.csv, label: diagnosis}
positive: malignant
normal: benign
design: {kind: kfold, n_splits: 5, n_repeats: 2}
main: {method: two_stage, base: naive_bayes}
table:
  - {method: [auto, two_stage, naive_bayes, logistic, knn, majority]}
