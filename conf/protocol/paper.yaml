# What the papers' authors did, flaws included. Only for comparing with their numbers.
grouped: false  # images of one cell may be on both sides
oversample_first: true  # SMOTE runs before the split, and synthetic rows are scored
