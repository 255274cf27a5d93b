# Segments the genome of phage lambda into regions of different base composition.
#
#   baum run configs/lambda-phage.yaml
#
# Nothing is known in advance but the number of states. The fit reaches a log-likelihood of
# -66678.07 and finds seven segments.

seed: 1

data:
  train: data/lambda_virus.fa   # relative to this file; the extension selects the fasta reader

model:
  states: 2
  transition: dense
  emission: categorical         # its symbols, A C G T, come from the data

# These four are the defaults. Each names a plugin; `baum plugins` lists the others.
trainer: baum_welch
inference: scaled
decoder: viterbi
executor: threads
