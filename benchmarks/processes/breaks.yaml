description: An accurate printer that cuts one strut in three cells of ten.
resolution: 64
steps:
  - {op: smooth, sigma: 0.7}
  - {op: grow, amount: {mean: 0.1, std: 0.1}, shared: 0.5}
  - {op: smooth_noise, amplitude: 0.2, length: 4}
  - {op: breaks, chance: 0.3, width: 4, thinner_than: 16}
