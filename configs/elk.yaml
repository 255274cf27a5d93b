# Tells when four elk were encamped and when they were travelling, and how water bears on that.
#
#   baum run configs/elk.yaml data.train=elk.csv
#
# The tracks are from Morales and others (2004). In R,
# write.csv(moveHMM::elk_data, "elk.csv") saves them.

data:
  type: track                       # turns positions into `step_length` and `angle`
  coordinates: [Easting, Northing]
  unit: 1000                        # steps in kilometres
  sequence: ID

model:
  states: 2                         # in order of their scales: 0 is encamped
  emission:
    type: product
    parts:
      - {type: gamma, columns: [step_length], zero_mass: true}   # one step has length 0
      - {type: von_mises, columns: [angle]}
  transition: {type: logistic, columns: [dist_water]}
