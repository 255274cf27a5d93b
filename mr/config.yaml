# baum run 9c04d59840c16210
seed: 0
data:
  train: "/work/main/x.npy"
  lengths: null
model:
  states: 2
  start: null
  end: null
  transition:
    type: dense
    probabilities: null
    pseudocount: null
  emission:
    type: mixture
    components: 3
    of: null
    weights: null
    pseudocount: null
  frozen: null
inference:
  type: scaled
  warm_up: null
decoder:
  type: viterbi
  warm_up: null
trainer:
  type: baum_welch
  max_iterations: 1000
  tolerance: 1.0e-05
  restarts: null
  prune: true
executor:
  type: threads
