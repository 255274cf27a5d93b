# Which algorithm fits best, and how quickly? Runs six trainers on one model, with five seeds each.
#
#   baum run configs/compare-trainers.yaml
#
# The report plots each one's likelihood against its time. choose-states.yaml describes the data.

data:
  train: data/activity.tsv
  columns: [speed]
  labels: state
  hide_labels: true

model:
  states: 3
  emission: gaussian

sweep:
  trainer:
    - baum_welch
    - squarem
    - {type: online_em, batch_size: 2}    # a value may be a whole block
    - viterbi_training
    - variational
    - gibbs

repeats: 5
rank_by: train.log_likelihood
