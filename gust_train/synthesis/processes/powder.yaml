description: Laser powder bed. Heat builds up in thick parts, undersides sag, grains stick, and pores and cracks form.
resolution: 64
steps:
  - {op: smooth, sigma: 0.8}
  - {op: neighbourhood_growth, amount: 0.7, reach: 4}
  - {op: directional_growth, underside: 0.8}
  - {op: grow, amount: {mean: 0.2, std: 0.15}, shared: 0.5}
  - {op: rough_noise, amplitude: 0.5, length: 1.2}
  - {op: particles, count: {poisson: 8}, radius: 1.2}
  - pick: 2
    chance: 0.3
    from:
      - {op: pores, count: {poisson: 2}, radius: 1.2}
      - {op: breaks, chance: 0.3, width: 2, thinner_than: 7}
  - {op: wobble, amplitude: 0.3, length: 20, shared: 0.5}
