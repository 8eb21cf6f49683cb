# Each stage depends on a file in .settings, which holds its resolved configuration and a hash of its
# code and of the user's data. So exactly the stages that a change affects run again.
# Every output is `persist`: DVC would otherwise delete it first, with whatever a user put there.
stages:
  configure:
    cmd: biorepro configure
    always_changed: true
    params: [studies, seed, permutations, method, base, protocol, labeled_ratio, threshold]
    outs:
      - .settings: {persist: true, cache: false}

  fetch:
    foreach: ${studies}
    do:
      cmd: biorepro fetch study=${item}
      deps:
        - .settings/${item}/fetch.json
      outs:
        - data/fetched/${item}: {persist: true}

  preprocess:
    foreach: ${studies}
    do:
      cmd: biorepro preprocess study=${item}
      deps:
        - .settings/${item}/preprocess.json
        - data/fetched/${item}
      outs:
        - data/prepared/${item}: {persist: true}

  train:
    foreach: ${studies}
    do:
      cmd: biorepro train study=${item}
      deps:
        - .settings/${item}/train.json
        - data/prepared/${item}
      outs:
        - data/trials/${item}: {persist: true}
        - models/${item}: {persist: true}

  evaluate:
    foreach: ${studies}
    do:
      cmd: biorepro evaluate study=${item}
      deps:
        - .settings/${item}/evaluate.json
        - data/prepared/${item}
        - data/trials/${item}
        - models/${item}
      outs:
        - .runs/${item}.json: {persist: true}
        - reports/${item}/.biorepro-folder: {persist: true}
        - reports/${item}/index.html: {persist: true}
        - reports/${item}/confusion.html: {persist: true}
        - reports/${item}/README.md: {persist: true}
        - reports/${item}/figures: {persist: true}
        - reports/${item}/formula.txt: {persist: true}
        - reports/${item}/results.csv: {persist: true}
        - reports/${item}/classes.csv: {persist: true}
        - reports/${item}/subgroups.csv: {persist: true}
        - reports/${item}/comparisons.csv: {persist: true}
        - reports/${item}/features.csv: {persist: true}
        - reports/${item}/peaks.csv: {persist: true}
        - reports/${item}/data.json: {persist: true}
        - reports/${item}/confusion.json: {persist: true}
        - reports/${item}/manuscript.json: {persist: true}
        - reports/${item}/heldout.csv: {persist: true}
        - reports/${item}/quality.csv: {persist: true}
        - reports/${item}/review.html: {persist: true}
      metrics:
        - reports/${item}/metrics.json: {persist: true}
      plots:
        - reports/${item}/confusion.csv: {persist: true, template: confusion, x: predicted, y: actual}
        - reports/${item}/scores.csv: {persist: true, template: bar_horizontal, x: accuracy, y: setting}

  track:
    cmd: biorepro track
    always_changed: true
    deps:
      - .runs
