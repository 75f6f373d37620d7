description: An accurate printer that leaves one round hole in a cell on average, of 3 to 7 pixels in radius.
resolution: 64
steps:
  - {op: smooth, sigma: 0.7}
  - {op: grow, amount: {mean: 0.1, std: 0.1}, shared: 0.5}
  - {op: smooth_noise, amplitude: 0.2, length: 4}
  - {op: pores, count: {poisson: 1}, radius: 5}
