# Each stage depends on a file in .settings, which holds its resolved configuration and a hash of its
# code and of the user's data. So exactly the stages that a change affects run again.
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
        - data/fetched/${item}

  preprocess:
    foreach: ${studies}
    do:
      cmd: biorepro preprocess study=${item}
      deps:
        - .settings/${item}/preprocess.json
        - data/fetched/${item}
      outs:
        - data/prepared/${item}

  train:
    foreach: ${studies}
    do:
      cmd: biorepro train study=${item}
      deps:
        - .settings/${item}/train.json
        - data/prepared/${item}
      outs:
        - data/trials/${item}
        # `persist` keeps this stage out of DVC's run cache, which would bring failures back.
        - models/${item}: {persist: true}

  evaluate:
    foreach: ${studies}
    do:
      cmd: biorepro evaluate study=${item}
      deps:
        - .settings/${item}/evaluate.json
        - data/prepared/${item}
        - data/trials/${item}
      outs:
        - .runs/${item}.json
        - reports/${item}/index.html
        - reports/${item}/README.md
        - reports/${item}/figures
        - reports/${item}/results.csv
        - reports/${item}/comparisons.csv
        - reports/${item}/features.csv
        - reports/${item}/confusion.json
        - reports/${item}/data.json
      metrics:
        - reports/${item}/metrics.json
      plots:
        - reports/${item}/confusion.csv: {template: confusion, x: predicted, y: actual}
        - reports/${item}/scores.csv: {template: bar_horizontal, x: accuracy, y: setting}

  track:
    cmd: biorepro track
    always_changed: true
    deps:
      - .runs
