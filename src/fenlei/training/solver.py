"""A one-against-rest linear SVM (squared hinge) by dual coordinate descent.

It is liblinear's algorithm, which is its reference in the tests, but one pass over the matrix
serves sixteen categories at once.
"""

import numpy as np
from numpy import uint64 as u64
from scipy.sparse import csr_array

from fenlei.arrays import Array, Flags, Floats
from fenlei.text import lanes
from fenlei.text.compiling import kernel
from fenlei.text.lanes import LANES

__all__ = ["LANES", "solve"]

_MOST_SWEEPS = 60
_AHEAD = 16


def solve(
    rows: csr_array, targets: Flags, costs: Floats, seed: int, tolerance: float = 0.02
) -> tuple[Floats, Floats]:
    """Weights (features, columns) and biases, for at most `LANES` columns of `targets`.

    `costs` is the SVM's C for each cell of `targets`; 0 leaves a row out of that column's task.
    Sweeps end when the root mean square of the support vectors' gradients is under `tolerance`.
    """
    count, width = targets.shape
    padding = ((0, 0), (0, LANES - width))
    signs = np.pad(np.where(targets, 1, -1).astype(np.float32), padding)
    costs = np.pad(costs.astype(np.float32), padding)
    alphas = np.zeros((count, LANES), np.float32)
    weights = _aligned_zeros((rows.shape[1] + 1) * LANES)
    starts, columns = rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False)
    matrix = (starts, columns.view(np.uint32), rows.data.astype(np.float32, copy=False))
    rng, work = np.random.default_rng(seed), np.empty(LANES, np.float32)
    for _ in range(_MOST_SWEEPS):
        if _sweep(*matrix, rng.permutation(count), signs, costs, alphas, weights, work) < tolerance:
            break
    table = weights.reshape(-1, LANES)[:, :width]
    return table[:-1], table[-1]


def _aligned_zeros(size: int) -> Floats:
    """So that each row of weights is one cache line."""
    padded = np.zeros(size + LANES, np.float32)
    return padded[-padded.ctypes.data % 64 // 4 :][:size]


@kernel
def _sweep(
    starts: Array,
    columns: Array,
    values: Floats,
    order: Array,
    signs: Floats,
    costs: Floats,
    alphas: Floats,
    weights: Floats,
    work: Floats,
) -> float:
    bias, row_size = len(weights) - LANES, u64(LANES)
    violation, active = 0.0, 1
    for row in order:
        total, squares = lanes.load(weights, bias), np.float32(1)
        for cell in range(u64(starts[row]), u64(starts[row + 1])):
            ahead = min(cell + u64(_AHEAD), u64(len(columns) - 1))
            lanes.prefetch(weights, columns[ahead] * row_size)
            value = values[cell]
            total = lanes.add_scaled(total, lanes.load(weights, columns[cell] * row_size), value)
            squares += value * value
        lanes.store(work, 0, total)
        moved = False
        for lane in range(LANES):
            cost, alpha, sign = costs[row, lane], alphas[row, lane], signs[row, lane]
            gradient = sign * work[lane] - 1
            work[lane] = 0
            if cost > 0 and (alpha > 0 or gradient < 0):
                gradient += alpha * 0.5 / cost
                alphas[row, lane] = max(alpha - gradient / (squares + 0.5 / cost), 0)
                work[lane] = (alphas[row, lane] - alpha) * sign
                violation += gradient * gradient
                active += 1
                moved = True
        if moved:
            change = lanes.load(work, 0)
            for cell in range(u64(starts[row]), u64(starts[row + 1])):
                place = columns[cell] * row_size
                lanes.store(
                    weights,
                    place,
                    lanes.add_scaled(lanes.load(weights, place), change, values[cell]),
                )
            lanes.store(weights, bias, lanes.add_scaled(lanes.load(weights, bias), change, 1))
    return float(np.sqrt(violation / active))
