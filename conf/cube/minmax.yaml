# Each dimension scaled to [0, 1], as the paper's authors do. It loses the model's ranking.
name: minmax
