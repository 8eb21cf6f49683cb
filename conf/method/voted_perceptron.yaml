_target_: biorepro.methods.VotedPerceptronClassifier
about:
  title: Voted perceptron
  description: >-
    The voted perceptron made one pass over the shuffled training samples.
