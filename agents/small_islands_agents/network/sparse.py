"""Compiled products of sparse rows with a dense matrix.

Two in three inputs of a layer are 0. So each of the others adds its row of weights to a sum that
stays in the processor's registers. A row's result does not depend on the rows beside it.
"""

# mypy: disable-error-code="no-untyped-call, import-untyped"

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from small_islands_env._plumbing.jit import kernel
from small_islands_env.typing import Array

BLOCK = 80  # columns that are summed at a time: ten of AVX2's sixteen registers
_LANES = 8
_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_SET_BITS = np.argsort(1 - _BITS, kind="stable").astype(np.uint8)  # [byte, 8] their places first


def in_blocks(matrix: Array) -> Array:
    """[rows, blocks * BLOCK] With columns of 0 appended, and each block in whole cache lines."""
    rows, columns = matrix.shape
    size = rows * (width := -(-columns // BLOCK) * BLOCK)
    room = np.zeros(size + 16, np.float32)
    padded = room[-room.ctypes.data % 64 // 4 :][:size].reshape(rows, width)
    padded[:, :columns] = matrix
    return padded


@kernel
def product(
    inputs: Array, matrix: Array, starts: Array, floor: float, out: Array, rows: Array
) -> None:
    """`out = max(starts + inputs @ matrix, floor)`. `rows` is room for an input's positions."""
    whole = len(matrix) - len(matrix) % _LANES
    for at in range(len(inputs)):
        count, given = 0, inputs[at]
        for row in range(0, whole, _LANES):
            count += _list_nonzero(given, rows, _SET_BITS, row, count)
        for row in range(whole, len(matrix)):
            rows[count] = row
            count += given[row] != 0
        start, used = starts[min(at, len(starts) - 1)], rows[:count]  # one for all, or for each
        for column in range(0, out.shape[1], BLOCK):
            _add_rows(out[at], start, given, used, matrix, used, column, np.float32(floor))


@kernel
def add_bags(
    bounds: Array, rows: Array, scales: Array, each: Array, matrix: Array, out: Array
) -> None:
    """Adds to `out[b]` the scaled rows from `bounds[b]` to `bounds[b + 1]`. `each` is 0, 1, …"""
    for at in range(len(out)):
        total, bag, floor = out[at], slice(bounds[at], bounds[at + 1]), np.float32(-np.inf)
        for column in range(0, matrix.shape[1], BLOCK):
            _add_rows(total, total, scales, each[bag], matrix, rows[bag], column, floor)


# Numba cannot be made to write these two loops with vectors in registers, so they are LLVM's IR.


@intrinsic
def _list_nonzero(_: Any, *arguments: Any) -> Any:
    """Of `given[row:][:8]`: writes the positions that are not 0 to `rows[count:]`; how many."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given, rows, set_bits, row, count = _unpacked(context, builder, signature, values)
        numbers = builder.load(_vector_at(builder, given, row), align=4)
        flags = builder.fcmp_unordered("!=", numbers, numbers.type(None))
        bits = builder.zext(builder.bitcast(flags, ir.IntType(_LANES)), row.type)
        found = builder.load(
            _vector_at(builder, set_bits, builder.mul(bits, row.type(_LANES))), align=1
        )
        first = _spread(builder, row)
        positions = builder.add(builder.zext(found, first.type), first)
        builder.store(positions, _vector_at(builder, rows, count), align=8)
        return builder.ctpop(bits)

    return types.intp(types.StarArgTuple(arguments)), generate


@intrinsic
def _add_rows(_: Any, *arguments: Any) -> Any:
    """For one block: `out = max(start + scales[picks] @ matrix[rows], floor)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        given = _unpacked(context, builder, signature, values)
        out, start, scales, picks, matrix, rows, column, floor = given
        vector = ir.VectorType(ir.FloatType(), _LANES)
        name, kind = f"llvm.fmuladd.v{_LANES}f32", ir.FunctionType(vector, [vector] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, name)

        def block(array: Any, offset: Any) -> list[Any]:
            first = _vector_at(builder, array, offset)
            return [cgutils.gep(builder, first, at) for at in range(BLOCK // _LANES)]

        def item(array: Any, at: Any) -> Any:
            return builder.load(builder.gep(array.data, [at]))

        starts = (builder.load(place, align=4) for place in block(start, column))
        sums = [cgutils.alloca_once_value(builder, value) for value in starts]
        with cgutils.for_range(builder, rows.nitems) as loop:
            scale = _spread(builder, item(scales, item(picks, loop.index)))
            row = builder.mul(item(rows, loop.index), builder.extract_value(matrix.shape, 1))
            for total, place in zip(sums, block(matrix, builder.add(row, column)), strict=True):
                terms = scale, builder.load(place, align=4), builder.load(total)
                builder.store(builder.call(multiply_add, terms), total)
        for total, place in zip(sums, block(out, column), strict=True):
            value, least = builder.load(total), _spread(builder, floor)
            above = builder.fcmp_ordered(">", value, least)
            builder.store(builder.select(above, value, least), place, align=4)

    return types.void(types.StarArgTuple(arguments)), generate


def _unpacked(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True)
    return [
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in pairs
    ]


def _vector_at(builder: Any, array: Any, offset: Any) -> Any:
    vector = ir.VectorType(array.data.type.pointee, _LANES)
    return builder.bitcast(builder.gep(array.data, [offset]), vector.as_pointer())


def _spread(builder: Any, number: Any) -> Any:
    zeros = ir.VectorType(ir.IntType(32), _LANES)(None)
    first = builder.insert_element(
        ir.VectorType(number.type, _LANES)(None), number, ir.IntType(32)(0)
    )
    return builder.shuffle_vector(first, first, zeros)
