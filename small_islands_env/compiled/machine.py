"""A few operations that CPUs have and Numba does not spell. LLVM picks the instructions."""

from collections.abc import Callable
from typing import Any, cast

import numba
from llvmlite import ir  # type: ignore[import-untyped]
from numba.core import cgutils
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic

from small_islands_env.typing import Array

CACHE_LINE = 64
RUN = 32  # values that are tested at once, a bit of an _INT for each

_BYTE, _INT, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_intrinsic: Any = intrinsic
_utils: Any = cgutils


def _copy(typing: Any, target: Any, source: Any) -> Any:
    """`target[:] = source`, for contiguous arrays of one type and size."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        to, of = _arrays(context, builder, signature, values, 2)
        _utils.raw_memcpy(builder, to.data, of.data, to.nitems, to.itemsize)

    return numba.void(target, source), emit


def _clear(typing: Any, target: Any) -> Any:
    """`target[:] = 0`, for a contiguous array."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (to,) = _arrays(context, builder, signature, values, 1)
        _utils.memset(builder, to.data, builder.mul(to.nitems, to.itemsize), 0)

    return numba.void(target), emit


def _prefetch(typing: Any, array: Any, offset: Any) -> Any:
    """Ask the cache for the byte at an offset from an array's start. Any offset is safe."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (of,) = _arrays(context, builder, signature, values, 1)
        address = builder.gep(builder.bitcast(of.data, _BYTE.as_pointer()), [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = _utils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])  # read, keep, data

    return numba.void(array, numba.intp), emit


def _stack_array(typing: Any) -> Any:
    """Room for 64 uint64 that lasts until the calling function returns."""
    kind = numba.types.NestedArray(numba.uint64, (64,))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(kind)(context, builder)
        data = _utils.alloca_once(builder, _WORD, size=64)
        layout = {"shape": [_WORD(64)], "strides": [_WORD(8)], "itemsize": 8, "meminfo": None}
        context.populate_array(array, data=data, **layout)
        return array._getvalue()

    return kind(), emit


def _flag(typing: Any, flags: Any, source: Any, at: Any, bits: Any, present: Any) -> Any:
    """In the run from `at` on, flag the values that have (or lack) `bits`. Returns if any does."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        to, of = _arrays(context, builder, signature, values, 2)
        run = builder.load(_run_at(builder, of, values[2]), align=1)
        shared = builder.and_(run, _repeated(builder, values[3], run.type.element))
        lacks = builder.icmp_unsigned("==", shared, run.type(None))
        flagged = builder.xor(lacks, _repeated(builder, values[4], lacks.type.element))
        as_bytes = builder.zext(flagged, ir.VectorType(_BYTE, RUN))
        builder.store(as_bytes, _run_at(builder, to, values[2]), align=1)
        return builder.icmp_unsigned("!=", builder.bitcast(flagged, _INT), _INT(0))

    return numba.boolean(flags, source, numba.intp, numba.intp, numba.boolean), emit


def _find(typing: Any, source: Any, at: Any, wanted: Any) -> Any:
    """How far into the run from `at` on a value first stands; RUN if it is not there."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (of,) = _arrays(context, builder, signature, values, 1)
        run = builder.load(_run_at(builder, of, values[1]), align=1)
        equal = builder.icmp_unsigned("==", run, _repeated(builder, values[2], run.type.element))
        return builder.cttz(builder.bitcast(equal, _INT), _utils.false_bit)

    return numba.int32(source, numba.intp, numba.intp), emit


def _nonzero_bits(typing: Any, source: Any, at: Any) -> Any:
    """A bit for each value in the run from `at` on that is not 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (of,) = _arrays(context, builder, signature, values, 1)
        run = builder.load(_run_at(builder, of, values[1]), align=1)
        bits = builder.bitcast(builder.icmp_unsigned("!=", run, run.type(None)), _INT)
        return builder.zext(bits, _WORD)

    return numba.int64(source, numba.intp), emit


def _run_at(builder: Any, array: Any, at: Any) -> Any:
    run = ir.VectorType(array.data.type.pointee, RUN)
    return builder.bitcast(builder.gep(array.data, [at]), run.as_pointer())


def _repeated(builder: Any, value: Any, element: Any) -> Any:
    empty = ir.VectorType(element, RUN)(None)
    first = builder.insert_element(empty, builder.trunc(value, element), _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, RUN)(None))


def _arrays(context: Any, builder: Any, signature: Any, values: Any, count: int) -> list[Any]:
    return [
        context.make_array(signature.args[n])(context, builder, values[n]) for n in range(count)
    ]


copy: Callable[[Array, Array], None] = _intrinsic(_copy)
clear: Callable[[Array], None] = _intrinsic(_clear)
prefetch: Callable[[Array, int], None] = _intrinsic(_prefetch)
stack_array: Callable[[], Array] = _intrinsic(_stack_array)
flag: Callable[[Array, Array, int, int, bool], bool] = _intrinsic(_flag)
find: Callable[[Array, int, int], int] = _intrinsic(_find)
nonzero_bits: Callable[[Array, int], int] = _intrinsic(_nonzero_bits)
trailing_zeros: Callable[[int], int] = cast(Any, numbers.trailing_zeros)
