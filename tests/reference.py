"""PERE for one user at a time, in NumPy and HiGHS, written straight from the formulas.

It shares no code with the package. The tests check the batched engine against it, and the benchmark times it.
"""

import highspy
import numpy as np
from scipy.special import expit


def chebyshev(positions, norms, liked, disliked, half_width, least_gap, **options):
    """The centre and radius: 2u.(v_j - v_i) + 2r|v_j - v_i| <= |v_j|^2 - |v_i|^2, inside the box."""
    dim = positions.shape[1]
    normals, limits = cuts(positions, norms, liked, disliked, least_gap)
    if len(limits) == 0:
        return np.zeros(dim), half_width
    count = len(limits)
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.setOptionValue("presolve", "off")  # about twice as fast on these small dense programs
    for name, value in options.items():
        solver.setOptionValue(name, value)
    solver.addVars(dim + 1, np.append(np.full(dim, -half_width), -np.inf), np.full(dim + 1, half_width))
    solver.changeColCost(dim, -1)
    values = np.column_stack([normals, np.ones(count)]).ravel()
    columns = np.tile(np.arange(dim + 1), count)
    solver.addRows(
        count, np.full(count, -np.inf), limits, len(values), np.arange(count) * (dim + 1), columns, values
    )
    values = np.column_stack([np.repeat([1.0, -1.0], dim), np.ones(2 * dim)]).ravel()
    columns = np.column_stack([np.tile(np.arange(dim), 2), np.full(2 * dim, dim)]).ravel()
    bounds = np.full(2 * dim, -np.inf), np.full(2 * dim, half_width)
    solver.addRows(2 * dim, *bounds, len(values), np.arange(2 * dim) * 2, columns, values)
    solver.run()
    assert solver.getModelStatus() == highspy.HighsModelStatus.kOptimal
    solution = np.array(solver.getSolution().col_value)
    return solution[:dim], solution[dim]


def cuts(positions, norms, liked, disliked, least_gap):
    """Unit normals and limits, such that normal.u + r <= limit."""
    differences = (positions[disliked][None] - positions[liked][:, None]).reshape(-1, positions.shape[1])
    limits = (norms[disliked][None] - norms[liked][:, None]).ravel()
    lengths = np.linalg.norm(differences, axis=1)
    kept = lengths > least_gap
    return differences[kept] / lengths[kept, None], limits[kept] / (2 * lengths[kept])


def violation(positions, norms, liked, disliked, half_width, least_gap, centre, radius):
    """How far the point and radius are from feasible."""
    normals, limits = cuts(positions, norms, liked, disliked, least_gap)
    to_face = np.abs(centre).max() + max(radius, 0) - half_width
    return max(to_face, (normals @ centre + radius - limits).max(initial=-np.inf))


class PlainPere:
    def __init__(self, model, burn_in, rounds, box, skips=False, askable=3000):
        self.dim = len(model.cube.origin)
        self.positions = np.ascontiguousarray(model.cube.items[:, : self.dim])
        self.norms = np.square(model.cube.items).sum(1)
        self.pool = self.positions[:askable]
        self.pool_lengths = np.square(self.pool).sum(1)
        self.popularity = (model.counts / model.counts.max())[:askable]
        self.stretch = model.recipe["cube"]["name"] == "ranked"
        self.least_gap = 1e-3 * np.sqrt(self.positions.var(0).sum())
        self.burn_in, self.rounds, self.half_width, self.skips = burn_in, rounds, box / 2, skips

    def interview(self, answers, excluded, centres=None):
        """The questions, each round's radius and each round's top 10, given a user's answers [N].

        The optimum need not be unique, so `centres` may stand in for the points that HiGHS picks.
        """
        asked = np.array([], int)
        radii, lists = [], []
        centre, radius, pairs = np.zeros(self.dim), self.half_width, 0
        total, weight = np.zeros(self.dim), 0
        for number, count in enumerate(self.rounds):
            new = self.burn_in if number == 0 else self.questions(centre, asked, answers, count)
            asked = np.append(asked, new)
            liked, disliked = self.sides(asked, answers)
            if len(liked) * len(disliked) > pairs:
                pairs = len(liked) * len(disliked)
                centre, radius = chebyshev(
                    self.positions, self.norms, liked, disliked, self.half_width, self.least_gap
                )
            if centres is not None:
                centre = centres[number]
            radii.append(radius)
            total, weight = total + len(asked) * centre, weight + len(asked)
            squared = self.norms - 2 * self.positions @ (total / weight)
            squared[excluded] = np.inf
            lists.append(lowest(squared, 10))
        return asked, radii, lists

    def sides(self, asked, answers):
        given = answers[asked]
        return asked[given == 1], asked[given != 1 if self.skips else given == -1]

    def questions(self, centre, asked, answers, count):
        squared = self.norms[: len(self.pool)] - 2 * self.pool @ centre + centre @ centre
        diagonal = np.sqrt(self.dim)
        c = (squared - squared.min()) / np.ptp(squared) * diagonal if self.stretch else np.sqrt(squared)
        c = c.clip(1e-4 * diagonal, (1 - 1e-4) * diagonal)
        known = self.popularity * expit(1 / c - 1 / (diagonal - c))
        liked, disliked = self.sides(asked, answers)
        if len(liked) and len(disliked):
            plus, minus = (self.summed_distances(squared, side) for side in (disliked, liked))
            inside, outside = squared <= squared[liked].max(), squared >= squared[disliked].min()
            costs = (1 - known) * (
                plus * inside + minus * outside + np.minimum(plus, minus) * ~(inside | outside)
            )
        else:
            costs = -known
        costs[asked] = np.inf
        return lowest(costs, count)

    def summed_distances(self, squared, others):
        gaps = self.pool_lengths[others, None] + self.pool_lengths - 2 * self.pool[others] @ self.pool.T
        gaps = np.sqrt(np.where(gaps > self.least_gap**2, gaps, np.inf))
        return (np.abs(squared - squared[others, None]) / (2 * gaps)).sum(0)


def lowest(values, count):
    few = np.argpartition(values, count)[:count]
    return few[np.argsort(values[few])]
