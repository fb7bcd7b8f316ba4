# Lists for random groups of held-out users, in place of interviews with single users.
count: 100
members: 5
sets: 1000 # drawn for each group, blend and length
lengths: [3, 5, 10, 20]
scores: neighbours # from members' visible ratings; or interviews, from their answers to bayes
diversity: 0.1
among: test # or validation, for tuning
