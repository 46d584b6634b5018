"""The arrays of one network, laid out for the kernels. Most have spare room at the end.

A node's weights (u, 1 − v) are a box from u to v. Only the sides with v > 0 are stored.
"""

from typing import NamedTuple

from fenlei.arrays import Array


class Index(NamedTuple):
    """For each feature, the run of `Sides` that belongs to it."""

    start: Array
    size: Array
    room: Array


class Sides(NamedTuple):
    """One side of one node's box. A feature's run is sorted by node."""

    node: Array
    lower: Array
    upper: Array


class Nodes(NamedTuple):
    """For each node: |u| and |v| on both sides, its label box [nodes, columns], its examples."""

    lower_sum: Array
    upper_sum: Array
    label_lower_sum: Array
    label_upper_sum: Array
    label_lower: Array
    label_upper: Array
    support: Array


class Cores(NamedTuple):
    """For each node, the features where u may still be above 0: those of its first example."""

    end: Array
    feature: Array


class Scratch(NamedTuple):
    """Room for one example: three arrays by node, one by column, and zeros by feature."""

    overlap: Array
    choice: Array
    agrees: Array
    chosen: Array
    dense: Array


class Constants(NamedTuple):
    alpha_a: float
    alpha_b: float
    beta_a: float
    beta_b: float
    rho_a: float
    rho_b: float
    gamma: float
    match_tracking: bool
    tracking_step: float
    rounding: float
