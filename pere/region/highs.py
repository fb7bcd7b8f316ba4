"""One user's centre by HiGHS: the second route for a plain solve, and the exact tolerant centre."""

from typing import Any

import numpy as np
import scipy.sparse
import torch
from torch import Tensor

from pere.region.cuts import Balls, Cuts


def simplex(cuts: Cuts) -> Balls:
    """The ball for a batch of one."""
    real = cuts.scale[0] > 0
    solver = _program(cuts)
    solver.setOptionValue("primal_feasibility_tolerance", 1e-9)
    solver.setOptionValue("dual_feasibility_tolerance", 1e-9)
    solver.run()
    solution = solver.getSolution()
    centre = cuts.items.new_tensor(solution.col_value[: cuts.items.shape[2]]).clamp(-1, 1)[None]
    duals = cuts.items.new_tensor(solution.row_dual).abs()
    weights = torch.zeros_like(cuts.scale)
    weights[0, real] = duals[: int(real.sum())]
    box_weight = duals[int(real.sum()) :].sum()[None]
    return Balls(centre, cuts.radius_at(centre), cuts.radius_bound(weights, box_weight))


def tolerant_centre(cuts: Cuts, allowed: Tensor, known: Balls, seconds: float) -> Tensor:
    """The centre [1, d] of the largest ball that may violate `allowed` cuts, for a batch of one.

    The search starts from the `known` ball, so running out of time still returns one at least as large.
    """
    import highspy

    real, dim = cuts.scale[0] > 0, cuts.items.shape[2]
    limits = cuts.limit[0, real].cpu().numpy()
    count = len(limits)
    # With r <= 1 - |x|_inf, |x|_inf <= 1 and |normal|_1 >= 1, normal.x + r never exceeds |normal|_1.
    big_m = (cuts.normals()[0, real].abs().sum(1).cpu().numpy() - limits).clip(1e-9)
    solver = _program(cuts)
    rows = np.arange(count, dtype=np.int32)
    solver.addCols(count, np.zeros(count), np.zeros(count), np.ones(count), count, rows, rows, -big_m)
    switches = rows + dim + 1
    solver.changeColsIntegrality(
        count, switches, np.full(count, highspy.HighsVarType.kInteger.value, np.uint8)
    )
    solver.addRow(0, int(allowed), count, switches, np.ones(count))

    start = highspy.HighsSolution()
    dropped = cuts.tightest(known.centre, allowed)[0, real]
    start.col_value = [*known.centre[0].tolist(), known.radius.item() - 1e-9, *dropped.double().tolist()]
    solver.setSolution(start)
    solver.setOptionValue("time_limit", float(seconds))
    solver.setOptionValue("mip_rel_gap", 1e-6)
    solver.run()
    solution = solver.getSolution()
    return cuts.items.new_tensor([solution.col_value[:dim]]) if solution.value_valid else known.centre


def _program(cuts: Cuts) -> Any:
    """Maximise r over (x, r). The cuts' rows come first, then those that keep the ball in the box."""
    import highspy

    real, dim = cuts.scale[0] > 0, cuts.items.shape[2]
    normals = np.concatenate([cuts.normals()[0, real].cpu().numpy(), np.eye(dim), -np.eye(dim)])
    limits = np.concatenate([cuts.limit[0, real].cpu().numpy(), np.ones(2 * dim)])
    rows = scipy.sparse.csr_array(np.column_stack([normals, np.ones(len(normals))]))
    solver = highspy.Highs()
    solver.setOptionValue("output_flag", False)
    solver.addVars(dim + 1, np.append(np.full(dim, -1.0), -np.inf), np.ones(dim + 1))
    solver.changeColCost(dim, -1)
    lower = np.full(len(limits), -np.inf)
    solver.addRows(len(limits), lower, limits, rows.nnz, rows.indptr[:-1], rows.indices, rows.data)
    return solver
