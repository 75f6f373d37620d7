description: The paper's synthetic printer. A strong deformation, and holes, whose number and size the paper leaves open.
resolution: 64
steps:
  - {op: free_form, sigma: 13, points: 6}
  - {op: holes, count: {low: 0.5, high: 2.5}, depth: {low: 6, high: 12}, size: 3, size_std: 1}
