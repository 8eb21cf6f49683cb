_target_: biorepro.methods.MultilayerPerceptronClassifier
about:
  title: Multilayer perceptron
  description: >-
    The multilayer perceptron had one hidden layer, sized to fit memory.
