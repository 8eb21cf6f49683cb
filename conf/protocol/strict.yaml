# The estimate to believe.
grouped: true  # no patient, cell or duplicate is on both sides of a split
oversample_first: false  # SMOTE runs inside each fold, and only real samples are scored
