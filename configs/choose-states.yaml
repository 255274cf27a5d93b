# How many states does the data need? Fits 1 to 5, and ranks them by how well they predict sequences
# that they were not fitted to.
#
#   baum run configs/choose-states.yaml
#   baum run configs/choose-states.yaml rank_by=train.bic
#
# The speeds were simulated from models/activity.yaml, which has three:
#
#   baum sample configs/models/activity.yaml --sequences 10 --length 300 seed=1 > configs/data/activity.tsv

data:
  train: data/activity.tsv
  columns: [speed]
  labels: state
  hide_labels: true     # training never sees the true states; they only give the accuracy

model:
  emission: gaussian

trainer: {type: squarem, tolerance: 0.001}

validation: {folds: 5}

sweep:
  model.states: [1, 2, 3, 4, 5]
