# Finds calm and active periods in the yearly count of major earthquakes, 1900 to 2006.
#
#   baum run configs/earthquakes.yaml data.train=earthquakes.csv
#
# The counts are the US Geological Survey's, as printed in Zucchini and MacDonald,
# "Hidden Markov Models for Time Series". Save them as a table with a column called `count`.
# The book's log-likelihoods are -328.5275, and with model.states=2, -341.8787.

data:
  columns: [count]

model:
  states: 3
  emission: poisson
