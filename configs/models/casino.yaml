# The truth behind ../casino.yaml: the loaded die shows a six half of the time.

data:
  columns: [roll]       # names the column that `baum sample` writes

model:
  states: [fair, loaded]
  start: [0.5, 0.5]
  transition:
    probabilities: [[0.95, 0.05], [0.1, 0.9]]
  emission:
    type: categorical
    symbols: [1, 2, 3, 4, 5, 6]
    probabilities:
      fair: [0.1666667, 0.1666667, 0.1666667, 0.1666667, 0.1666666, 0.1666666]
      loaded: [0.1, 0.1, 0.1, 0.1, 0.1, 0.5]
