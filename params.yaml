# What `dvc repro` runs with. A change reruns only the stages that it bears on.

# Once you have printed, leave these two as they are: photos are matched against data/blocks.
designs:
  count: 12
  resolution: 64
  cell_mm: 3
  seed: 0

plate:
  grid: 5
  copies: 2
  min_feature_mm: 0.15

# Processes whose prints and photos are simulated.
simulate:
  simulated-resin:
    process: resin
    blocks: 2
    seed: 0

# Processes whose cells are cut from the photos in data/photos/KEY. Any other has its own data/cells/KEY.npz.
segment:
  simulated-resin:
    designs: data/blocks/designs.npz

# One data set and one registered model each. The key names its files, and the three names may be any text.
processes:
  simulated-resin:
    printer: "Simulated printer"
    resin: "Simulated resin"
    setting: "default"

# Designs that training never sees, for the evaluation. With 0, only the sweep's folds grade the model.
split:
  test_designs: 3

# `start` is prior, the one in the package, or scratch. 0 steps take the prior as it is, and null the recipe's number.
pretrain:
  start: prior
  recipe: default
  steps: 20
  learning_rate: 0.00001
  seed: 0

# null takes the default of `gust sweep`.
sweep:
  trials: 2
  steps: 60
  folds: 2
  seed: 0

evaluate:
  samples: 64
  youngs: 1
  poisson: 0.3
  plane: stress
  seed: 0
