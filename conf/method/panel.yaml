_target_: biorepro.methods.PanelClassifier
about:
  title: panel
  description: >-
    The panel method added up to ten markers to a penalised logistic regression by forward
    selection, with skewed markers as logarithms. Five-fold cross-validation within the training
    data repeated the selection, and chose the fewest markers whose Brier score was within half a
    standard error, or 3%, of the best.
