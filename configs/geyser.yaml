# Tells apart kinds of eruption of the Old Faithful geyser, by their durations in minutes.
#
#   baum run configs/geyser.yaml data.train=geyser.csv
#
# The data is from Azzalini and Bowman (1990). In R,
# write.csv(MASS::geyser, "geyser.csv") saves it.
#
# Eruptions at night were recorded as exactly 2, 3 or 4 minutes. A state that shrinks onto one of
# those values has any likelihood that it likes, so such restarts rank below all the others.

data:
  columns: [duration]

model:
  states: 3
  emission: gaussian
