# Recovers two biased coins from their tosses alone, by EM.
#
#   baum run configs/coins.yaml
#
# The tosses were simulated from models/coins.yaml, where one coin shows heads with probability 0.8
# and the other with 0.3. To simulate them again, or others with another seed:
#
#   baum sample configs/models/coins.yaml --sequences 20 --length 250 seed=1 > configs/data/coins.tsv

seed: 1

data:
  train: data/coins.tsv
  columns: [toss]       # the file also has the true coin, in `state`, which training never sees

model:
  states: 2
  emission: categorical

trainer: baum_welch     # try trainer=online_em
