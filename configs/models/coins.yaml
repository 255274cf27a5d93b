# The truth behind ../coins.yaml: two biased coins, swapped now and then.

data:
  columns: [toss]       # names the column that `baum sample` writes

model:
  states: [mostly_heads, mostly_tails]
  start: [0.5, 0.5]
  transition:
    probabilities: [[0.95, 0.05], [0.05, 0.95]]
  emission:
    type: categorical
    symbols: [H, T]
    probabilities: [[0.8, 0.2], [0.3, 0.7]]
