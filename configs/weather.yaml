# What was the weather, going by what a friend did on three days? Every parameter is given, so
# nothing is trained.
#
#   baum run configs/weather.yaml
#   echo eat eat game | baum decode configs/weather.yaml - --format paths
#
# The likeliest weather behind "game game sleep" is Sunny Sunny Sunny, with probability 0.019208.

data:
  train: data/weather.txt

model:
  states: [Rainy, Sunny, Cloudy]
  start: [0.3, 0.4, 0.3]
  transition:
    type: dense
    probabilities:        # a list of rows: row = today, column = tomorrow
      - [0.4, 0.3, 0.3]
      - [0.2, 0.7, 0.1]
      - [0.4, 0.1, 0.5]
  emission:
    type: categorical
    probabilities:        # or a map by name
      Rainy: {sleep: 0.5, game: 0.4, eat: 0.1}
      Sunny: {sleep: 0.2, game: 0.7, eat: 0.1}
      Cloudy: {sleep: 0.2, game: 0.2, eat: 0.6}

trainer: none
