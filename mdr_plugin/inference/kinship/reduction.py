"""Reduces a kinship matrix to its leading directions and its families.

The directions hold ancestry and large pedigrees. They cannot hold thousands of small families, each of which is a
direction of its own, so close relatives are found pair by pair.
"""

from statistics import NormalDist

import numpy as np

from mdr_plugin.core.contingency import Floats
from mdr_plugin.core.kinship import Block, Kinship
from mdr_plugin.inference.cells import Codes, crossed
from mdr_plugin.inference.kinship.matrices import Matrix
from mdr_plugin.inference.kinship.panel import Indices

_DIRECTIONS = 256
_ITERATIONS = 3
_PASSES, _SPARE_DIRECTIONS = 10, 8
_MOST_AXES = 10
_SAMPLES_PER_AXIS = 50
_EDGE, _BULK = 20, 60
"""By chance, the first eigenvalue is about as far above the 20th as that is above the 60th."""
_LEAST_KINSHIP = 0.1
"""Cousins have 0.125."""
_FALSE_PAIRS_PER_SAMPLE = 0.02
_RANDOM_PAIRS = 2000
_LARGEST_FAMILY = 64
_FEWEST_FAMILIES = 20
"""So that folds can keep them whole."""


def reduced(matrix: Matrix, close: Matrix | None = None) -> Kinship:
    """The families come from `close`, if that is given."""
    (axes, loadings), close = axes_and_loadings(matrix), close or matrix
    families = _families(close, axes)
    return Kinship(axes, loadings, families, _blocks(close, axes, families))


def axes_and_loadings(matrix: Matrix) -> tuple[Floats, Floats]:
    sizes, directions = _leading(matrix)
    padded = np.append(sizes, np.zeros(_BULK))
    stand_out = (sizes - padded[_EDGE] > 2 * (padded[_EDGE] - padded[_BULK])).sum()
    leading = np.arange(min(stand_out, _MOST_AXES, matrix.samples // _SAMPLES_PER_AXIS))
    of_ancestry = leading[matrix.is_genome_wide(directions[:, leading].T)]
    axes = np.ascontiguousarray(directions[:, of_ancestry].T)
    directions *= np.sqrt(sizes)
    # The covariates will take those out anyway.
    directions[:, of_ancestry] = 0
    return axes, directions


def orthonormal(columns: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues of `columns @ columns.T` that are not 0, largest first, and their eigenvectors."""
    sizes, turns = np.linalg.eigh(columns.T @ columns)
    kept = np.flatnonzero(sizes > 1e-10 * sizes.max(initial=0))[::-1]
    return sizes[kept], columns @ (turns[:, kept] / np.sqrt(sizes[kept]))


def _leading(matrix: Matrix) -> tuple[Floats, Floats]:
    """Return eigenvalues and eigenvectors, by subspace iteration and Nystrom's approximation."""
    product = np.random.default_rng(0).normal(size=(matrix.samples, min(_DIRECTIONS, matrix.samples)))
    for _ in range(_ITERATIONS):
        basis = orthonormal(product)[1]
        del product
        product = matrix.times(basis)
    sizes, turns = np.linalg.eigh(basis.T @ product)
    kept = sizes > 1e-6 * sizes.max()
    del basis
    product = product @ (turns[:, kept] / np.sqrt(sizes[kept]))
    return orthonormal(product)


def first_few(matrix: Matrix, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues, and their eigenvectors as rows, by block Lanczos.

    Unlike `_leading` it keeps every pass. For a few directions that is quicker, and far closer where they hardly stand
    out. The passes are counted, since a test of convergence could fall differently on another machine.
    """
    width = count + _SPARE_DIRECTIONS
    block = orthonormal(np.random.default_rng(0).normal(size=(matrix.samples, width)))[1]
    basis, within, used = np.empty((_PASSES * width, matrix.samples)), np.zeros((_PASSES * width,) * 2), 0
    for _ in range(_PASSES):
        new = slice(used, used := used + block.shape[1])
        basis[new], product = block.T, matrix.times(block)
        known = basis[:used]
        within[:used, new] = known @ product
        sizes, block = orthonormal(product - known.T @ within[:used, new])
        # In a small cohort the directions run out, and only rounding errors are left.
        block = block[:, sizes > 1e-12 * np.square(product).sum()]
        if not block.size:
            break
        block = orthonormal(block - known.T @ (known @ block))[1]
    sizes, turns = np.linalg.eigh(within[:used, :used], "U")
    return sizes[::-1][:count], turns.T[::-1][:count] @ basis[:used]


def close_among(matrix: Matrix, pairs: Indices, axes: Floats, chance: float) -> Indices:
    """Return those of the pairs that are close relatives, the closest first. Two strangers pass with this `chance`."""
    strangers = np.random.default_rng(0).integers(matrix.samples, size=(2, _RANDOM_PAIRS))
    found = matrix.entries(np.hstack([pairs, strangers]), axes).round(9)
    kinships, noise = np.split(found, [pairs.shape[1]])
    spread = np.median(np.abs(noise - np.median(noise))) / NormalDist().inv_cdf(0.75)
    least = max(_LEAST_KINSHIP, -spread * NormalDist().inv_cdf(chance))
    return pairs[:, np.argsort(-kinships, kind="stable")[: (kinships > least).sum()]]


def _families(matrix: Matrix, axes: Floats) -> Codes:
    """Join close relatives, the closest first, while a family stays within the limit."""
    size = matrix.samples
    pairs = close_among(matrix, matrix.near_pairs(), axes, 2 * _FALSE_PAIRS_PER_SAMPLE / size)
    heads, members = np.arange(size), dict[int, list[int]]()
    largest = min(_LARGEST_FAMILY, max(2, size // _FEWEST_FAMILIES))
    for pair in pairs.T.tolist():
        one, other = (int(heads[sample]) for sample in pair)
        if one != other and len(joined := members.get(one, [one]) + members.get(other, [other])) <= largest:
            heads[joined], members[one] = one, joined
    return crossed([heads], size)


def _by_size(families: Codes) -> list[Indices]:
    """Return the members of the families of each size above 1, as families by size."""
    order = np.argsort(families, kind="stable")
    sizes = np.bincount(families)[families[order]]
    return [order[sizes == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]


def _blocks(matrix: Matrix, axes: Floats, families: Codes) -> list[Block]:
    groups = _by_size(families)
    triangles = [np.tril_indices(members.shape[1]) for members in groups]
    pairs = [
        members[:, triangle].swapaxes(0, 1).reshape(2, -1) for members, triangle in zip(groups, triangles, strict=True)
    ]
    entries, blocks = matrix.entries(np.hstack(pairs), axes) if pairs else np.empty(0), []
    for members, (rows, columns) in zip(groups, triangles, strict=True):
        own, entries = np.split(entries, [len(members) * len(rows)])
        block = np.zeros((*members.shape, members.shape[1]))
        block[:, rows, columns] = block[:, columns, rows] = own.reshape(len(members), -1)
        lengths = np.sqrt(np.maximum(block.diagonal(axis1=1, axis2=2), _LEAST_KINSHIP))
        block = (block / lengths[:, None] / lengths[..., None]).clip(-1, 1)
        block[:, rows[rows == columns], columns[rows == columns]] = 1
        blocks.append(Block(members, block))
    return blocks
