# Minutes between calls to a help desk: when was the rush?
#
#   baum run example.yaml

plugins: [build]        # where this project's library is, relative to this file

data:
  train: waits.csv

model:
  states: 2             # they come out in order of their rates: 1 is the rush
  emission: exponential
