description: Stereolithography. Stray light overcures edges and fills narrow gaps; exposure varies by block.
resolution: 64
steps:
  - {op: smooth, sigma: 0.7}
  - {op: neighbourhood_growth, amount: 0.9, reach: 5}
  - {op: blur, sigma: {mean: 1.4, std: 0.1}, level: {mean: 0.36, std: 0.035}, shared: 0.6}
  - {op: smooth_noise, amplitude: 0.3, length: 5}
  - {op: bridges, chance: 0.03, width: 2.5, narrower_than: 6}
  - {op: wobble, amplitude: 0.35, length: 18}
  - {op: misalign, right: {mean: 0, std: 0.3}, up: {mean: 0, std: 0.3}, turn: {mean: 0, std: 0.3}, shared: 0.8}
