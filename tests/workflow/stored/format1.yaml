# Written by `biorepro add`. Change any line, then run `dvc repro`.
title: "format1"

data:
  kind: table
  # The file or folder, from the top of the workspace.
  path: "cohort.csv"
  # Classes to leave out.
  exclude: []
  # Other names for the classes, as "1": control.
  class_names: {}
  # The column of classes. A blank cell is unlabeled.
  label: "Diagnosis"
  # The workbook's sheet.
  sheet: null
  # The column that names the samples.
  id: null
  # The patient column: a patient stays in one fold. "" for none.
  group: null
  # Site or batch columns: audited, not features.
  batch: []
  # Columns to leave out, and why.
  drop: {}
  # Columns to use even if they look unsafe.
  keep: []
  # Columns of categories, not amounts.
  nominal: []
  # Texts that mean a gap, besides NA, n/a and ?.
  missing: []
  # The decimal mark, "." or ",", if the file leaves it in doubt.
  decimal: null
  # The column that marks a fixed test set.
  test_column: null
  # The value of that column in the test set.
  test_value: null
  # A second table that holds a fixed test set.
  test_path: null

positive: "cancer"  # the class that sensitivity refers to
normal: "healthy"  # the class that the two-stage method sets apart first

# Or `kind: loo` for leave-one-out. Each patient stays within one fold.
design: {kind: kfold, n_splits: 5, n_repeats: 3}

# The other rows are compared with `main`. Any file in conf/method can be a row.
main: {method: two_stage}
table:
  - {method: [auto, majority]}
  - {method: two_stage, base: naive_bayes}
