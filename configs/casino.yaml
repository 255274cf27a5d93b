# A casino sometimes swaps its fair die for a loaded one. Learns both dice from rolls whose die is
# known, then tells which die made new rolls.
#
#   baum run configs/casino.yaml
#   baum run configs/casino.yaml decoder=posterior
#
# The rolls were simulated from models/casino.yaml:
#
#   baum sample configs/models/casino.yaml --sequences 10 --length 400 seed=1 > configs/data/casino-train.tsv
#   baum sample configs/models/casino.yaml --sequences 3 --length 400 seed=2 > configs/data/casino-test.tsv

data:
  train: data/casino-train.tsv
  test: data/casino-test.tsv    # its labels serve only to measure the accuracy
  columns: [roll]
  labels: state

model:
  emission: categorical         # the states, fair and loaded, come from the labels

trainer: supervised             # the default when every step has a label
