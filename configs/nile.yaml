# Finds the change in the Nile's annual flow at Aswan, 1871 to 1970.
#
#   baum run configs/nile.yaml
#
# Steps count from 0, so the second segment's start, 28, is the year 1899.

seed: 1

data:
  train: data/nile.csv
  columns: [volume]     # the table also has a year column

model:
  states: 2             # unnamed states come out in order of their means: 0 is the low flow
  emission: gaussian
