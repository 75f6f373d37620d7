description: Fused filament. The nozzle drops thin features and rounds corners; flow varies, and it strings and blobs.
resolution: 64
steps:
  - {op: smooth, sigma: 0.8}
  - {op: erode, radius: 1.2}
  - {op: dilate, radius: {mean: 1.5, std: 0.2}, shared: 0.5}
  - {op: directional_growth, horizontal: 0.35, vertical: -0.2}
  - {op: smooth_noise, amplitude: 0.45, length: 4, stretch: 2}
  - {op: particles, count: {poisson: 0.7}, radius: 1.8}
  - {op: bridges, chance: 0.12, width: 1.6, narrower_than: 12}
  - {op: wobble, amplitude: 0.6, length: 12}
  - {op: misalign, right: {mean: 0, std: 0.5}, up: {mean: 0, std: 0.5}, shared: 0.7}
