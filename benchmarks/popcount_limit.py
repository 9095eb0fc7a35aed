"""How fast this CPU can and, popcount and add a model's counted cells, with nothing else: the usual method's limit."""

import time

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from mdr_plugin.engine.cpu.compiler import Kernel, vector_scratch
from mdr_plugin.engine.cpu.lanes import load, splat, store, width

_SAMPLES = 2000
_WORDS = -(-_SAMPLES // 32)
_REPEATS = 200_000


@intrinsic
def popcount(_, lanes):
    def generate(context, builder, signature, arguments):
        kind = arguments[0].type
        name = f"llvm.ctpop.v{kind.count}i32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name), arguments
        )

    return lanes(lanes), generate


@Kernel
def _count(planes, words, out, repeats):
    """Count four cells for a vector of variants, `repeats` times, from the first-level cache."""
    lanes = width(planes)
    for repeat in range(repeats):
        a = b = c = d = splat(planes, 0)
        for word in range(_WORDS):
            first, second = load(planes, 2 * word * lanes), load(planes, (2 * word + 1) * lanes)
            p, q = splat(planes, words[2 * word + (repeat & 7)]), splat(planes, words[2 * word + 1 + (repeat & 7)])
            a, b = a + popcount(p & first), b + popcount(p & second)
            c, d = c + popcount(q & first), d + popcount(q & second)
        store(out, 0, load(out, 0) + (a ^ b) + (c ^ d))
    return lanes


def models_per_second(order: int) -> float:
    arrays = [vector_scratch(2 * _WORDS * 64, np.int32) for _ in range(3)]
    _count(*arrays, 1)
    start = time.process_time()
    models = _count(*arrays, _REPEATS) * _REPEATS * 4 / 2**order
    return models / (time.process_time() - start)
