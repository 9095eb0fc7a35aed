"""Explicit vectors for kernels. LLVM lowers them to AVX-512, AVX2 or NEON.

A *pair* is one integer lane that holds two counts: the cases in its low half and all samples in its high half.
Adding or subtracting lanes does so to both counts at once.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

from mdr_plugin.engine.cpu.compiler import register_bytes

ROW_BYTES = 64
STRIDE = 8
"""Rows are added this many at a time."""
LOOK_AHEAD = 24
"""A list of rows is read this far past its end."""
_MULTIPLY_ADD = {64: "llvm.x86.avx512.pmaddw.d.512", 32: "llvm.x86.avx2.pmadd.wd"}
_REGISTERS = 4
"""Working on several registers at once hides the cost of the short loops around them."""


def lane_count(item_bytes: int) -> int:
    return min(ROW_BYTES, _REGISTERS * register_bytes() // item_bytes)


class LanesType(types.Type):
    def __init__(self, item: Any, count: int) -> None:
        self.item, self.count = item, count
        super().__init__(f"Lanes({item} x {count})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.item).get_value_type(), kind.count))


_ROW = LanesType(types.uint64, ROW_BYTES // 8)


def _lanes_of(pointer: Any) -> LanesType:
    """Bytes are read a row at a time; other arrays in as many lanes as suit the machine."""
    return _ROW if pointer.dtype == types.uint8 else LanesType(pointer.dtype, lane_count(pointer.dtype.bitwidth // 8))


def _floats_of(kind: LanesType) -> LanesType:
    return LanesType(types.float32 if kind.item.bitwidth == 32 else types.float64, kind.count)


def _emits(signature: Any, emit: Callable[..., Any]) -> tuple[Any, Any]:
    """Make an intrinsic of `emit(builder, LLVM type of the result, *arguments)`."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        value = emit(builder, context.get_value_type(signature.return_type), *arguments)
        return context.get_dummy_value() if signature.return_type == types.void else value

    return signature, generate


def _constant(vector: Any, value: float) -> Any:
    return ir.Constant(vector, [value] * vector.count)


def _address(builder: Any, vector: Any, pointer: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), vector.as_pointer())


def _pick(builder: Any, first: Any, second: Any, lanes: range) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes)))


def _per_register(builder: Any, name: str, vector: Any, operands: list[Any], *constants: Any) -> Any:
    """Apply one of the processor's own instructions to each register of the operands."""
    registers = vector.count * vector.element.width // 8 // register_bytes()
    size, results = operands[0].type.count // registers, []
    for start in range(0, size * registers, size):
        arguments = [*(_pick(builder, value, value, range(start, start + size)) for value in operands), *constants]
        kind = ir.FunctionType(ir.VectorType(vector.element, vector.count // registers), [a.type for a in arguments])
        results.append(builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments))
    while len(results) > 1:
        joined = range(2 * results[0].type.count)
        results = [_pick(builder, low, high, joined) for low, high in zip(results[::2], results[1::2], strict=True)]
    return results[0]


def _struct(builder: Any, kind: Any, *values: Any) -> Any:
    return cgutils.pack_array(builder, values, kind.element)


@intrinsic
def keep_loops_rolled(_: Any) -> Any:
    """Stop LLVM from unrolling this function's loops: they are short, so it would slow both compiling and running."""

    def emit(builder: Any, _: Any) -> None:
        builder.function.attributes.add("optsize")
        # A function optimised for size spills vectors wherever they fall, and one across two pages is very slow.
        builder.function.attributes.alignstack = ROW_BYTES

    return _emits(types.void(), emit)


@intrinsic
def width(_: Any, pointer: Any) -> Any:
    """Return how many items of this array `load` takes."""
    return _emits(types.intp(pointer), lambda builder, kind, _: kind(_lanes_of(pointer).count))


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    def emit(builder: Any, vector: Any, *place: Any) -> Any:
        return builder.load(_address(builder, vector, *place), align=1)

    return _emits(_lanes_of(pointer)(pointer, types.intp), emit)


@intrinsic
def load_difference(_: Any, pointer: Any, plus: Any, minus: Any, index: Any) -> Any:
    """Return `load(pointer, plus + index) - load(pointer, minus + index)`."""

    def emit(builder: Any, vector: Any, start: Any, first: Any, second: Any, offset: Any) -> Any:
        places = (_address(builder, vector, builder.gep(start, [base]), offset) for base in (first, second))
        return builder.sub(*(builder.load(place, align=1) for place in places))

    return _emits(_lanes_of(pointer)(pointer, types.intp, types.intp, types.intp), emit)


@intrinsic
def load_rows(_: Any, matrices: Any, matrix: Any, rows: Any, start: Any) -> Any:
    """Load the next `STRIDE` of a list of rows, and ask the cache for later ones."""

    def emit(builder: Any, kind: Any, pointer: Any, first: Any, offsets: Any, index: Any) -> Any:
        base, word = builder.gep(pointer, [first]), ir.IntType(32)

        def row(ahead: int) -> Any:
            return builder.gep(base, [builder.load(builder.gep(offsets, [builder.add(index, index.type(ahead))]))])

        signature = ir.FunctionType(ir.VoidType(), [base.type, word, word, word])
        prefetch = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        for ahead in range(LOOK_AHEAD, LOOK_AHEAD + STRIDE):
            builder.call(prefetch, [row(ahead), word(0), word(3), word(1)])
        places = (builder.bitcast(row(ahead), kind.element.as_pointer()) for ahead in range(STRIDE))
        return _struct(builder, kind, *(builder.load(place, align=1) for place in places))

    return _emits(types.UniTuple(_ROW, STRIDE)(matrices, types.intp, rows, types.intp), emit)


@intrinsic
def store(_: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    def emit(builder: Any, _: Any, start: Any, offset: Any, value: Any) -> None:
        builder.store(value, _address(builder, value.type, start, offset), align=1)

    return _emits(types.void(pointer, types.intp, _lanes_of(pointer)), emit)


@intrinsic
def splat(_: Any, like: Any, value: Any) -> Any:
    """Return `value` in every lane of a vector such as `load(like, ...)` gives."""

    def emit(builder: Any, vector: Any, _: Any, item: Any) -> Any:
        first = builder.insert_element(ir.Constant(vector, ir.Undefined), item, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None))

    return _emits(_lanes_of(like)(like, _lanes_of(like).item), emit)


@intrinsic
def widen(_: Any, like: Any, pointer: Any, index: Any) -> Any:
    """Load one byte into each lane."""

    def emit(builder: Any, vector: Any, _: Any, *place: Any) -> Any:
        narrow = ir.VectorType(ir.IntType(8), vector.count)
        return builder.zext(builder.load(_address(builder, narrow, *place), align=1), vector)

    return _emits(_lanes_of(like)(like, pointer, types.intp), emit)


@intrinsic
def add_bits(_: Any, first: Any, second: Any, third: Any) -> Any:
    """Add three rows of bits, column by column; return the carries and the sums."""

    def emit(builder: Any, kind: Any, x: Any, y: Any, z: Any) -> Any:
        if register_bytes() < 64:
            odd = builder.xor(x, y)
            return _struct(builder, kind, builder.or_(builder.and_(x, y), builder.and_(odd, z)), builder.xor(odd, z))
        # Left to itself, LLVM shares x ^ y and needs four instructions.
        logic = partial(_per_register, builder, "llvm.x86.avx512.pternlog.q.512", x.type)
        odd = logic([x, y, z], ir.IntType(32)(0x96))
        return _struct(builder, kind, logic([y, z, odd], ir.IntType(32)(0xD4)), odd)

    return _emits(types.UniTuple(_ROW, 2)(_ROW, _ROW, _ROW), emit)


@intrinsic
def store_counts(_: Any, pointer: Any, index: Any, digits: Any) -> Any:
    """Turn eight rows of binary digits into eight rows of bytes: row `b` has the counts of each byte's bit `b`."""

    def emit(builder: Any, _: Any, start: Any, offset: Any, packed: Any) -> None:
        rows = cgutils.unpack_tuple(builder, packed)
        vector = rows[0].type
        for distance, pattern in ((4, 0x0F), (2, 0x33), (1, 0x55)):
            shift, stay = _constant(vector, distance), _constant(vector, pattern * 0x0101010101010101)
            move = builder.not_(stay)
            for upper in (row for row in range(8) if row & distance):
                low, high = rows[upper - distance], rows[upper]
                rows[upper - distance] = builder.or_(
                    builder.and_(low, stay), builder.and_(builder.shl(high, shift), move)
                )
                rows[upper] = builder.or_(builder.and_(builder.lshr(low, shift), stay), builder.and_(high, move))
        for number, row in enumerate(rows):
            place = builder.add(offset, offset.type(number * ROW_BYTES))
            builder.store(row, _address(builder, vector, start, place), align=1)

    return _emits(types.void(pointer, types.intp, types.UniTuple(_ROW, 8)), emit)


def _halves(builder: Any, pairs: Any) -> tuple[Any, Any]:
    half = _constant(pairs.type, pairs.type.element.width // 2)
    return builder.ashr(builder.shl(pairs, half), half), builder.ashr(pairs, half)


@intrinsic
def halves(_: Any, pairs: Any) -> Any:
    """Return the low and the high halves as floats."""

    def emit(builder: Any, kind: Any, value: Any) -> Any:
        half = value.type.element.width // 2
        parts = (
            builder.and_(value, _constant(value.type, 2**half - 1)),
            builder.lshr(value, _constant(value.type, half)),
        )
        return _struct(builder, kind, *(builder.sitofp(part, kind.element) for part in parts))

    return _emits(types.UniTuple(_floats_of(pairs), 2)(pairs), emit)


@intrinsic
def floats(_: Any, lanes: Any) -> Any:
    return _emits(_floats_of(lanes)(lanes), lambda builder, vector, value: builder.sitofp(value, vector))


@intrinsic
def normal(_: Any, pairs: Any) -> Any:
    """Turn each (x, y) into (y, -x), so that `dot` with it is positive where cases are commoner than x in y."""

    def emit(builder: Any, vector: Any, value: Any) -> Any:
        half = _constant(vector, vector.element.width // 2)
        return builder.sub(builder.lshr(value, half), builder.shl(value, half))

    return _emits(pairs(pairs), emit)


def _dot(builder: Any, vector: Any, left: Any, right: Any) -> Any:
    if vector.element.width == 64 or register_bytes() not in _MULTIPLY_ADD:
        return builder.add(*map(builder.mul, _halves(builder, left), _halves(builder, right)))
    shorts = [builder.bitcast(pairs, ir.VectorType(ir.IntType(16), 2 * vector.count)) for pairs in (left, right)]
    return _per_register(builder, _MULTIPLY_ADD[register_bytes()], vector, shorts)


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    """Multiply signed halves, low by low and high by high, and add the two products exactly."""
    return _emits(left(left, left), _dot)


@intrinsic
def add_if_high(_: Any, total: Any, pairs: Any, boundary: Any, tie: Any) -> Any:
    """Add the pairs whose `dot` with the boundary is above `tie`."""

    def emit(builder: Any, vector: Any, before: Any, more: Any, normals: Any, ties: Any) -> Any:
        high = builder.icmp_signed(">", _dot(builder, vector, more, normals), ties)
        return builder.select(high, builder.add(before, more), before)

    return _emits(total(total, total, total, total), emit)


@intrinsic
def reaches(_: Any, left: Any, right: Any) -> Any:
    """Return a bit for each lane of floats, set where `left` is at least `right`."""

    def emit(builder: Any, word: Any, x: Any, y: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">=", x, y), ir.IntType(x.type.count)), word)

    return _emits(types.int64(left, left), emit)


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return _emits(types.int64(types.int64), lambda builder, _, value: builder.cttz(value, ir.IntType(1)(0)))


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    return _emits(types.int64(types.int64), lambda builder, _, value: builder.ctpop(value))


@intrinsic
def lane_bits(_: Any, start: Any, stop: Any) -> Any:
    """Return the bits from `start` to just before `stop`, which is positive, as far as they are from 0 to 63."""

    def emit(builder: Any, word: Any, first: Any, end: Any) -> Any:
        below, above = (
            builder.select(builder.icmp_signed(">", count, word(0)), count, word(0))
            for count in (first, builder.sub(word(64), end))
        )
        return builder.and_(builder.shl(word(-1), below), builder.lshr(word(-1), above))

    return _emits(types.int64(types.int64, types.int64), emit)


def _define(symbol: Any, instruction: str) -> None:
    class Typing(AbstractTemplate):
        def generic(self, arguments: Any, _: Any) -> Any:
            left, right = arguments
            return left(left, left) if isinstance(left, LanesType) and left == right else None

    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(signature.return_type.item, types.Float):
            return getattr(builder, f"f{instruction}")(*arguments, flags=("contract",))
        return getattr(builder, instruction)(*arguments)

    infer_global(symbol)(Typing)
    lower_builtin(symbol, LanesType, LanesType)(generate)


for _name in ("add", "sub", "mul", "and_", "xor"):
    _define(getattr(operator, _name), _name)
    _define(getattr(operator, f"i{_name.rstrip('_')}"), _name)
