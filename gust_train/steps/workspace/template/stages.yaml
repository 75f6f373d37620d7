# Each stage reads its options from params.yaml, so no name that you write there passes through a shell.
stages:
  designs:
    cmd: gust stage designs
    params: [designs]
    outs: [data/designs.npz]

  plate:
    cmd: gust stage plate
    deps: [data/designs.npz]
    params: [plate]
    outs: [data/blocks]

  synthesize:
    foreach: ${simulate}
    do:
      cmd: gust stage synthesize "${key}"
      deps: [data/blocks/designs.npz]
      params: ["simulate.${key}"]
      outs: ["data/simulated/${key}.npz"]

  photograph:
    foreach: ${simulate}
    do:
      cmd: gust stage photograph "${key}"
      deps: ["data/simulated/${key}.npz"]
      outs: ["data/photos/${key}"]

  segment:
    foreach: ${segment}
    do:
      cmd: gust stage segment "${key}"
      deps: ["data/photos/${key}", "${item.designs}"]
      params: ["segment.${key}"]
      outs: ["data/cells/${key}.npz", "data/cells/${key}.review.html", "data/cells/${key}.review.csv"]
      metrics:
        - results/${key}/segment.json: {cache: false}

  split:
    foreach: ${processes}
    do:
      cmd: gust stage split "${key}"
      deps: ["data/cells/${key}.npz"]
      params: [split]
      outs: ["data/training/${key}.npz"]

  pretrain:
    cmd: gust stage pretrain
    params: [pretrain]
    outs: [models/prior]

  sweep:
    foreach: ${processes}
    do:
      cmd: gust stage sweep "${key}"
      deps: ["data/training/${key}.npz", models/prior]
      params: ["processes.${key}", sweep]
      outs: ["models/${key}"]
      metrics:
        - results/${key}/sweep.json: {cache: false}
      plots:
        - results/${key}/loss.csv: {cache: false, x: step, y: loss, title: "Fine-tuning of ${key}"}

  evaluate:
    foreach: ${processes}
    do:
      cmd: gust stage evaluate "${key}"
      deps: ["data/cells/${key}.npz", "models/${key}", models/prior]
      params: [evaluate]
      outs: ["reports/${key}"]
      metrics:
        - results/${key}/evaluate.json: {cache: false}
      plots:
        - results/${key}/distances.csv:
            {cache: false, template: scatter, x: prior, y: model, title: "Distance from the prints of ${key}, by design"}
