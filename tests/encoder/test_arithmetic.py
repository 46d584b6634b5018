import numpy as np

from fenlei.pretrained.encoder.encoder import unit
from fenlei.pretrained.encoder.head import likeness
from fenlei.training.encoder.head import regress


def test_held_out_misses_are_those_of_fitting_again():
    rng = np.random.default_rng(0)
    points, targets = unit(rng.normal(size=(30, 8))), rng.normal(size=(30, 3)).astype(np.float32)
    ridges, held = rng.uniform(0.1, 2, 30), np.array([17, 2, 29, 5, 11])
    groups = np.array([4, 0, 4, 1, 4])  # near copies are left out together
    misses = regress(points, targets, ridges, held, groups)[1]
    for row, group, miss in zip(held, groups, misses, strict=True):
        rest = ~np.isin(np.arange(30), held[groups == group])
        gram = likeness(points[rest], points[rest]) + np.diag(ridges[rest])
        guess = likeness(points[row], points[rest]) @ np.linalg.solve(gram, targets[rest])
        assert np.allclose(miss, targets[row] - guess, atol=1e-4)
