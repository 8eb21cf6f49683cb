# The stages of the root dvc.yaml. Here the reports go into git, and not into DVC's cache, but for
# the files that name samples.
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
        - ../../data/fetched/${item}: {persist: true}

  preprocess:
    foreach: ${studies}
    do:
      cmd: biorepro preprocess study=${item}
      deps:
        - .settings/${item}/preprocess.json
        - ../../data/fetched/${item}
      outs:
        - ../../data/prepared/${item}: {persist: true}

  train:
    foreach: ${studies}
    do:
      cmd: biorepro train study=${item}
      deps:
        - .settings/${item}/train.json
        - ../../data/prepared/${item}
      outs:
        - ../../data/trials/${item}: {persist: true}
        - ../../models/${item}: {persist: true}

  evaluate:
    foreach: ${studies}
    do:
      cmd: biorepro evaluate study=${item}
      deps:
        - .settings/${item}/evaluate.json
        - ../../data/prepared/${item}
        - ../../data/trials/${item}
        - ../../models/${item}
      outs:
        - .runs/${item}.json: {persist: true}
        - ../../reports/${item}/.biorepro-folder: {persist: true, cache: false}
        - ../../reports/${item}/index.html: {persist: true, cache: false}
        - ../../reports/${item}/confusion.html: {persist: true, cache: false}
        - ../../reports/${item}/README.md: {persist: true, cache: false}
        - ../../reports/${item}/figures: {persist: true, cache: false}
        - ../../reports/${item}/formula.txt: {persist: true, cache: false}
        - ../../reports/${item}/results.csv: {persist: true, cache: false}
        - ../../reports/${item}/classes.csv: {persist: true, cache: false}
        - ../../reports/${item}/subgroups.csv: {persist: true, cache: false}
        - ../../reports/${item}/comparisons.csv: {persist: true, cache: false}
        - ../../reports/${item}/features.csv: {persist: true, cache: false}
        - ../../reports/${item}/peaks.csv: {persist: true, cache: false}
        - ../../reports/${item}/data.json: {persist: true, cache: false}
        - ../../reports/${item}/confusion.json: {persist: true, cache: false}
        - ../../reports/${item}/manuscript.json: {persist: true, cache: false}
        - ../../reports/${item}/heldout.csv: {persist: true}
        - ../../reports/${item}/quality.csv: {persist: true}
        - ../../reports/${item}/review.html: {persist: true}
      metrics:
        - ../../reports/${item}/metrics.json: {persist: true, cache: false}
      plots:
        - ../../reports/${item}/confusion.csv: {persist: true, cache: false, template: confusion, x: predicted, y: actual}
        - ../../reports/${item}/scores.csv: {persist: true, cache: false, template: bar_horizontal, x: accuracy, y: setting}

  track:
    cmd: biorepro track
    always_changed: true
    deps:
      - .runs
