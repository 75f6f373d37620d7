description: Wet etching. The etchant undercuts the mask, most where it is open, and leaves rough edges and pinholes.
resolution: 64
steps:
  - {op: smooth, sigma: 0.6}
  - {op: neighbourhood_growth, amount: 0.6, reach: 7}
  - {op: grow, amount: {mean: -0.7, std: 0.18}, shared: 0.8}
  - {op: blur, sigma: 0.9}
  - {op: rough_noise, amplitude: 0.35, length: 2}
  - {op: pores, count: {poisson: 0.2}, radius: 1.3}
  - {op: misalign, right: {mean: 0, std: 0.25}, up: {mean: 0, std: 0.25}, shared: 0.9}
