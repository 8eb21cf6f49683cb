# The stages of the root dvc.yaml. Here the reports go into git, and not into DVC's cache.
stages:
  configure:
    cmd: biorepro configure
    always_changed: true
    params: [studies, seed, permutations, method, base, protocol, labeled_ratio, threshold]
    outs:
      - .settings: {cache: false}

  fetch:
    foreach: ${studies}
    do:
      cmd: biorepro fetch study=${item}
      deps:
        - .settings/${item}/fetch.json
      outs:
        - ../../data/fetched/${item}

  preprocess:
    foreach: ${studies}
    do:
      cmd: biorepro preprocess study=${item}
      deps:
        - .settings/${item}/preprocess.json
        - ../../data/fetched/${item}
      outs:
        - ../../data/prepared/${item}

  train:
    foreach: ${studies}
    do:
      cmd: biorepro train study=${item}
      deps:
        - .settings/${item}/train.json
        - ../../data/prepared/${item}
      outs:
        - ../../data/trials/${item}
        # `persist` keeps this stage out of DVC's run cache, which would bring failures back.
        - ../../models/${item}: {persist: true}

  evaluate:
    foreach: ${studies}
    do:
      cmd: biorepro evaluate study=${item}
      deps:
        - .settings/${item}/evaluate.json
        - ../../data/prepared/${item}
        - ../../data/trials/${item}
      outs:
        - .runs/${item}.json
        - ../../reports/${item}/index.html: {cache: false}
        - ../../reports/${item}/README.md: {cache: false}
        - ../../reports/${item}/figures: {cache: false}
        - ../../reports/${item}/results.csv: {cache: false}
        - ../../reports/${item}/comparisons.csv: {cache: false}
        - ../../reports/${item}/features.csv: {cache: false}
        - ../../reports/${item}/confusion.json: {cache: false}
        - ../../reports/${item}/data.json: {cache: false}
      metrics:
        - ../../reports/${item}/metrics.json: {cache: false}
      plots:
        - ../../reports/${item}/confusion.csv: {cache: false, template: confusion, x: predicted, y: actual}
        - ../../reports/${item}/scores.csv: {cache: false, template: bar_horizontal, x: accuracy, y: setting}

  track:
    cmd: biorepro track
    always_changed: true
    deps:
      - .runs
