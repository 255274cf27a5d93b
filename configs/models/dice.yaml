# Which of two dice was rolled? A classifier by hand: each class has a whole model.
classes:
  - name: fair
    prior: 0.9
    model:
      states: 1
      start: [1]
      transition: {probabilities: [[1]]}
      emission:
        type: categorical
        symbols: [1, 2, 3, 4, 5, 6]
        probabilities: [[0.16666667, 0.16666667, 0.16666667, 0.16666667, 0.16666667, 0.16666667]]
  - name: loaded
    prior: 0.1
    model:
      states: 1
      start: [1]
      transition: {probabilities: [[1]]}
      emission:
        type: categorical
        symbols: [1, 2, 3, 4, 5, 6]
        probabilities: [[0.1, 0.1, 0.1, 0.1, 0.1, 0.5]]
