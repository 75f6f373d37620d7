description: The paper's pretraining data. A smooth deformation of the whole cell.
resolution: 64
steps:
  - {op: free_form, sigma: 6, points: 6}
