"""Nearest neighbours by exhaustive search."""

import math

from morrow.kernels.arrays import Floats, Ints
from morrow.kernels.compile import kernel


@kernel
def nearest(
    first: int,
    stop: int,
    queries: Floats,
    owner: Ints,
    limit: Ints,
    examples: Floats,
    found: Ints,
    squares: Floats,
) -> None:
    """For each query, the closest of its owner's first `limit` examples, nearest first.

    `squares` gets the squared distances, and is infinite where there are too few examples.
    """
    worst = found.shape[1] - 1
    for row in range(first, stop):
        for place in range(worst + 1):
            found[row, place], squares[row, place] = 0, math.inf
        own = examples[owner[row]]
        for example in range(limit[row] - 1, -1, -1):  # of two as near, the later wins
            total, bound = 0.0, squares[row, worst]
            for feature in range(queries.shape[1]):
                total += (queries[row, feature] - own[example, feature]) ** 2
                if feature % 8 == 7 and total >= bound:
                    break
            if total < bound:
                place = worst
                while place > 0 and squares[row, place - 1] > total:
                    found[row, place] = found[row, place - 1]
                    squares[row, place] = squares[row, place - 1]
                    place -= 1
                found[row, place], squares[row, place] = example, total
