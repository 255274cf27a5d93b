# A simulated animal whose speed is logged every minute. It simulates data/activity.tsv.

data:
  columns: [speed]

model:
  states: [resting, grazing, moving]
  start: [0.5, 0.3, 0.2]
  transition:
    probabilities:
      - [0.95, 0.04, 0.01]
      - [0.05, 0.88, 0.07]
      - [0.03, 0.12, 0.85]
  emission:
    type: gaussian
    means: [1.5, 3.5, 7]
    variances: [0.2, 0.8, 2.5]
