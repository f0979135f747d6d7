"""Products of small float32 matrices, where BLAS spends longer packing operands than multiplying them.

A product is cut into tiles of at most twelve vectors, which stay in registers while the operands stream
past. Numba cannot express that, so the tiles are written in LLVM IR, which is portable across CPUs.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from eoslab.kernels.jit import helper

LANES = 16  # columns in a tile: two vectors, one cache line
_FLOAT = ir.FloatType()
_VECTOR = ir.VectorType(_FLOAT, 8)
_HALVES = (0, 8)


class _Emitter:
    """Vector operations on a tile's operands, which are named by their position in the call."""

    def __init__(self, context: Any, builder: Any, signature: Any, args: Any) -> None:
        self.builder, self.args = builder, args
        self.arrays = [context.make_array(signature.args[n])(context, builder, args[n]) for n in range(3)]

    def size(self, array: int, axis: int) -> Any:
        return self.builder.extract_value(self.arrays[array].shape, axis)

    def pointer(self, kind: Any, array: int, *index: Any) -> Any:
        build, struct = self.builder, self.arrays[array]
        address = struct.data
        for axis, position in enumerate(index):
            offset = build.mul(build.extract_value(struct.strides, axis), position)
            address = build.gep(build.bitcast(address, cgutils.voidptr_t), [offset])
        return build.bitcast(address, kind.as_pointer())

    def vector_at(self, array: int, *index: Any, lane: int) -> Any:
        first = self.pointer(_FLOAT, array, *index)
        return self.builder.bitcast(self.builder.gep(first, [cgutils.intp_t(lane)]), _VECTOR.as_pointer())

    def load(self, pointer: Any) -> Any:
        return self.builder.load(pointer, align=4)

    def broadcast(self, value: Any) -> Any:
        blank = _VECTOR(ir.Undefined)
        first = self.builder.insert_element(blank, value, cgutils.int32_t(0))
        return self.builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, 8)(None))

    def call(self, name: str, result: Any, *args: Any, fastmath: tuple[str, ...] = ()) -> Any:
        kind = ir.FunctionType(result, [arg.type for arg in args])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, args, fastmath=fastmath)

    def accumulate(self, total: Any, left: Any, right: Any) -> None:
        self.builder.store(self.call("llvm.fmuladd.v8f32", _VECTOR, left, right, self.load(total)), total)

    def indices(self, argument: int, count: int) -> list[Any]:
        return [self.builder.add(self.args[argument], cgutils.intp_t(n)) for n in range(count)]


def _tile(emit: Callable[[_Emitter, int], None], max_rows: int) -> Any:
    """Make `tile(c, a, b, i, j, rows)`, with code unrolled for each number of rows up to `max_rows`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        for rows in range(max_rows, 0, -1):
            with builder.if_then(builder.icmp_signed("==", args[5], cgutils.intp_t(rows))):
                emit(_Emitter(context, builder, signature, args), rows)
        return context.get_dummy_value()

    def tile(_: Any, c: Any, a: Any, b: Any, i: Any, j: Any, rows: Any) -> Any:
        return types.void(c, a, b, types.intp, types.intp, types.intp), generate

    return intrinsic(tile)


def _emit_outer(e: _Emitter, count: int) -> None:
    """c[i:i+count, j:j+16] += a[i:i+count] @ b[:, j:j+16], as a sum of outer products."""
    rows, j = e.indices(3, count), e.args[4]
    outputs = [[e.vector_at(0, i, j, lane=lane) for lane in _HALVES] for i in rows]
    totals = [[cgutils.alloca_once_value(e.builder, e.load(out)) for out in row] for row in outputs]
    with cgutils.for_range(e.builder, e.size(2, 0)) as loop:
        right = [e.load(e.vector_at(2, loop.index, j, lane=lane)) for lane in _HALVES]
        # b's rows are far apart, which defeats the hardware's prefetcher: ask for the next tile's line.
        ahead = e.builder.bitcast(e.vector_at(2, loop.index, j, lane=LANES), cgutils.voidptr_t)
        e.call("llvm.prefetch.p0", ir.VoidType(), ahead, *map(cgutils.int32_t, (0, 2, 1)))
        for i, row in zip(rows, totals, strict=True):
            left = e.broadcast(e.load(e.pointer(_FLOAT, 1, i, loop.index)))
            for total, half in zip(row, right, strict=True):
                e.accumulate(total, left, half)
    for row, row_outputs in zip(totals, outputs, strict=True):
        for total, out in zip(row, row_outputs, strict=True):
            e.builder.store(e.load(total), out, align=4)


def _emit_dots(width: int) -> Callable[[_Emitter, int], None]:
    def emit(e: _Emitter, count: int) -> None:
        """c[i:i+count, j:j+width] += the dot products of those rows of a and b."""
        rows, columns = e.indices(3, count), e.indices(4, width)
        totals = [[cgutils.alloca_once_value(e.builder, _VECTOR(None)) for _ in columns] for _ in rows]
        with cgutils.for_range(e.builder, e.size(1, 0)) as loop:
            for lane in _HALVES:
                right = [e.load(e.vector_at(2, loop.index, j, lane=lane)) for j in columns]
                for i, row in zip(rows, totals, strict=True):
                    left = e.load(e.vector_at(1, loop.index, i, lane=lane))
                    for total, vector in zip(row, right, strict=True):
                        e.accumulate(total, left, vector)
        for i, row in zip(rows, totals, strict=True):
            for j, total in zip(columns, row, strict=True):
                out = e.pointer(_FLOAT, 0, i, j)
                name = "llvm.vector.reduce.fadd.v8f32"
                e.builder.store(e.call(name, _FLOAT, e.load(out), e.load(total), fastmath=("reassoc",)), out)

    return emit


_outer = _tile(_emit_outer, max_rows=6)
_three_dots = _tile(_emit_dots(3), max_rows=4)
_one_dot = _tile(_emit_dots(1), max_rows=4)


@helper
def add_product(c: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """c (M, N) += a (M, K) @ b (K, N). Rows of b and c are contiguous, and N is a multiple of 16."""
    for j in range(0, c.shape[1], LANES):
        i = 0
        for tiles_left in range((len(c) + 5) // 6, 0, -1):
            rows = (len(c) - i) // tiles_left  # even tiles: one of few rows would wait on its own sums
            _outer(c, a, b, i, j, rows)
            i += rows


@helper
def add_dots(c: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    """c (M, N) += a (K, M, 16) · b (K, N, 16), summed over the first axis and the contiguous last."""
    rows, columns = a.shape[1], b.shape[1]
    whole = columns - columns % 3
    for j in range(0, whole, 3):
        for i in range(0, rows, 4):
            _three_dots(c, a, b, i, j, min(4, rows - i))
    for j in range(whole, columns):
        for i in range(0, rows, 4):
            _one_dot(c, a, b, i, j, min(4, rows - i))
