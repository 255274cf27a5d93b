# Recognises spoken words, with one left-to-right model for each.
#
#   baum run configs/spoken-digits.yaml data.train=train/ data.test=test/
#
# Each folder holds recordings such as 7_anna_3.wav, whose class is 7. See docs/classes.md.

data:
  classes: name

model:
  states: 8
  transition: {type: graph, topology: left_to_right}
  emission: {type: mixture, components: 4, of: gaussian}

trainer: {type: baum_welch, restarts: 1, max_iterations: 20}
