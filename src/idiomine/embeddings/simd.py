"""The vector arithmetic of one CBOW step, as intrinsics whose LLVM instructions Numba inlines.

Numba's vectorizer processes one row at a time. These loops process one cache line of every row together, so that the
sums stay in registers. LLVM maps the vector type to the processor's instruction set: AVX-512, AVX2, SSE or NEON.

A row is passed by address, has `width` float32 values and is aligned to a cache line. `width` and the sizes of unrolled
loops must be compile-time constants of the calling kernel. The parameters of an intrinsic are Numba types; its
`generate_code` receives the corresponding LLVM values.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Context, Signature
from numba.extending import intrinsic

from idiomine.runtime import llvm
from idiomine.runtime.array_types import Float32Array

type _Definition = tuple[Signature, Callable[..., None]]

CACHE_LINE_BYTES = 64
LANE_COUNT = CACHE_LINE_BYTES // 4

_INT64 = ir.IntType(64)
_LINE_TYPE = ir.VectorType(ir.FloatType(), LANE_COUNT)
_HALF_LINE_TYPE = ir.VectorType(ir.FloatType(), LANE_COUNT // 2)
_MAX_LINES_IN_REGISTERS = 5

_define_intrinsic: Callable[[Callable[..., _Definition]], Callable[..., None]] = intrinsic(prefer_literal=True)


def allocate_aligned_rows(row_count: int, dimensions: int) -> Float32Array:
    """Return a zero matrix whose rows are aligned to cache lines, and padded from `dimensions` to whole lines."""
    width = -(-dimensions // LANE_COUNT) * LANE_COUNT
    buffer = np.zeros(row_count * width + LANE_COUNT, np.float32)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES // 4
    return buffer[start : start + row_count * width].reshape(row_count, width)


class _LineEmitter:
    """Emits instructions on vectors of one cache line. In `arguments`, each array is replaced by its data pointer."""

    def __init__(
        self, context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: Sequence[ir.Value]
    ) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(value_type)(context, builder, value).data
            if isinstance(value_type, types.Array)
            else value
            for value_type, value in zip(signature.args, arguments, strict=True)
        ]

    def get_element_pointer(self, array: ir.Value, index: int | ir.Value) -> ir.Value:
        return self.builder.gep(array, [_INT64(index) if isinstance(index, int) else index])

    def load_element(self, array: ir.Value, index: int | ir.Value) -> ir.Value:
        return self.builder.load(self.get_element_pointer(array, index))

    def get_row_pointer(self, address: ir.Value) -> ir.Value:
        return self.builder.inttoptr(address, _LINE_TYPE.as_pointer())

    def load_row_pointers(self, addresses: ir.Value, count: int) -> list[ir.Value]:
        return [self.get_row_pointer(self.load_element(addresses, index)) for index in range(count)]

    def load_line(self, row: ir.Value, line_index: ir.Value) -> ir.Value:
        return self.builder.load(self.get_element_pointer(row, line_index), align=CACHE_LINE_BYTES)

    def store_line(self, value: ir.Value, row: ir.Value, line_index: ir.Value) -> None:
        self.builder.store(value, self.get_element_pointer(row, line_index), align=CACHE_LINE_BYTES)

    def prefetch_line(self, row: ir.Value, line_index: ir.Value) -> None:
        llvm.emit_prefetch(self.builder, self.get_element_pointer(row, line_index), llvm.L2_LOCALITY)

    def add_vectors(self, left: ir.Value, right: ir.Value) -> ir.Value:
        return self.builder.fadd(left, right, flags=llvm.FAST_MATH_FLAGS)

    def multiply_vectors(self, left: ir.Value, right: ir.Value) -> ir.Value:
        return self.builder.fmul(left, right, flags=llvm.FAST_MATH_FLAGS)

    def create_accumulator(self, vector_type: ir.Type) -> ir.Value:
        return cgutils.alloca_once_value(self.builder, ir.Constant(vector_type, None))

    def add_to_accumulator(self, accumulator: ir.Value, value: ir.Value) -> None:
        self.builder.store(self.add_vectors(self.builder.load(accumulator), value), accumulator)

    @contextmanager
    def emit_loop(self, count: int | ir.Value) -> Iterator[ir.Value]:
        with cgutils.for_range(self.builder, _INT64(count) if isinstance(count, int) else count) as loop:
            yield loop.index


def _group_line_indices(width: int) -> Iterator[list[ir.Value]]:
    """Yield the indices of a row's cache lines, in groups that fit in the registers."""
    indices = [_INT64(line_index) for line_index in range(width // LANE_COUNT)]
    group_count = -(-len(indices) // _MAX_LINES_IN_REGISTERS)
    for group_index in range(group_count):
        yield indices[group_index * len(indices) // group_count : (group_index + 1) * len(indices) // group_count]


@_define_intrinsic
def sum_rows(
    typing_context: Context,
    width: types.IntegerLiteral,
    rows: types.Array,
    row_count: types.Integer,
    scale: types.Float,
    result: types.Integer,
) -> _Definition:
    """result = scale * (rows[0] + ... + rows[row_count - 1])"""

    def generate_code(*call_site: Any) -> None:
        emitter = _LineEmitter(*call_site)
        _, rows, row_count, scale, result = emitter.arguments
        for line_indices in _group_line_indices(width.literal_value):
            accumulators = [emitter.create_accumulator(_LINE_TYPE) for _ in line_indices]
            with emitter.emit_loop(row_count) as row_index:
                row = emitter.get_row_pointer(emitter.load_element(rows, row_index))
                for line_index, accumulator in zip(line_indices, accumulators, strict=True):
                    emitter.add_to_accumulator(accumulator, emitter.load_line(row, line_index))
            for line_index, accumulator in zip(line_indices, accumulators, strict=True):
                scaled_sum = emitter.multiply_vectors(
                    emitter.builder.load(accumulator), llvm.emit_broadcast(emitter.builder, scale, LANE_COUNT)
                )
                emitter.store_line(scaled_sum, emitter.get_row_pointer(result), line_index)

    return types.void(width, rows, types.int64, types.float32, types.int64), generate_code


@_define_intrinsic
def add_to_rows(
    typing_context: Context,
    width: types.IntegerLiteral,
    rows: types.Array,
    row_count: types.Integer,
    delta: types.Integer,
) -> _Definition:
    """rows[i] += delta, for i < row_count"""

    def generate_code(*call_site: Any) -> None:
        emitter = _LineEmitter(*call_site)
        _, rows, row_count, delta = emitter.arguments
        for line_indices in _group_line_indices(width.literal_value):
            delta_lines = [emitter.load_line(emitter.get_row_pointer(delta), index) for index in line_indices]
            with emitter.emit_loop(row_count) as row_index:
                row = emitter.get_row_pointer(emitter.load_element(rows, row_index))
                for line_index, delta_line in zip(line_indices, delta_lines, strict=True):
                    updated_line = emitter.add_vectors(emitter.load_line(row, line_index), delta_line)
                    emitter.store_line(updated_line, row, line_index)

    return types.void(width, rows, types.int64, types.int64), generate_code


@_define_intrinsic
def compute_dot_products(
    typing_context: Context,
    width: types.IntegerLiteral,
    rows: types.Array,
    row_count: types.IntegerLiteral,
    hidden: types.Integer,
    results: types.Array,
    prefetch_rows: types.Array,
    prefetch_count: types.IntegerLiteral,
) -> _Definition:
    """results[i] = rows[i] . hidden, for i < row_count. Also prefetches `prefetch_rows`."""

    def generate_code(*call_site: Any) -> None:
        emitter = _LineEmitter(*call_site)
        _, rows, _, hidden, results, prefetch_rows, _ = emitter.arguments
        row_pointers = emitter.load_row_pointers(rows, row_count.literal_value)
        prefetch_pointers = emitter.load_row_pointers(prefetch_rows, prefetch_count.literal_value)
        # Each accumulator is half a line wide, because eleven whole lines would not fit in the registers of AVX2.
        accumulators = [emitter.create_accumulator(_HALF_LINE_TYPE) for _ in row_pointers]
        with emitter.emit_loop(width.literal_value // LANE_COUNT) as line_index:
            for row in prefetch_pointers:
                emitter.prefetch_line(row, line_index)
            hidden_line = emitter.load_line(emitter.get_row_pointer(hidden), line_index)
            for row, accumulator in zip(row_pointers, accumulators, strict=True):
                lines = hidden_line, emitter.load_line(row, line_index)
                for half_index in range(2):
                    halves = (llvm.emit_half_vector(emitter.builder, line, half_index) for line in lines)
                    emitter.add_to_accumulator(accumulator, emitter.multiply_vectors(*halves))
        for row_index, accumulator in enumerate(accumulators):
            dot_product = llvm.emit_horizontal_sum(emitter.builder, emitter.builder.load(accumulator))
            emitter.builder.store(dot_product, emitter.get_element_pointer(results, row_index))

    return types.void(width, rows, row_count, types.int64, results, prefetch_rows, prefetch_count), generate_code


@_define_intrinsic
def backpropagate_gradients(
    typing_context: Context,
    width: types.IntegerLiteral,
    rows: types.Array,
    row_count: types.IntegerLiteral,
    hidden: types.Integer,
    gradients: types.Array,
    prefetch_rows: types.Array,
    prefetch_count: types.IntegerLiteral,
) -> _Definition:
    """rows[i] += gradients[i] * hidden, and hidden = sum(gradients[i] * rows[i]), both from the previous values.

    Also prefetches `prefetch_rows`.
    """

    def generate_code(*call_site: Any) -> None:
        emitter = _LineEmitter(*call_site)
        _, rows, _, hidden, gradients, prefetch_rows, _ = emitter.arguments
        row_pointers = emitter.load_row_pointers(rows, row_count.literal_value)
        prefetch_pointers = emitter.load_row_pointers(prefetch_rows, prefetch_count.literal_value)
        gradient_vectors = [
            llvm.emit_broadcast(emitter.builder, emitter.load_element(gradients, row_index), LANE_COUNT)
            for row_index in range(len(row_pointers))
        ]
        with emitter.emit_loop(width.literal_value // LANE_COUNT) as line_index:
            for row in prefetch_pointers:
                emitter.prefetch_line(row, line_index)
            hidden_line = emitter.load_line(emitter.get_row_pointer(hidden), line_index)
            hidden_gradient = ir.Constant(_LINE_TYPE, None)
            for row, gradient in zip(row_pointers, gradient_vectors, strict=True):
                row_line = emitter.load_line(row, line_index)
                hidden_gradient = emitter.add_vectors(hidden_gradient, emitter.multiply_vectors(gradient, row_line))
                updated_line = emitter.add_vectors(row_line, emitter.multiply_vectors(gradient, hidden_line))
                emitter.store_line(updated_line, row, line_index)
            emitter.store_line(hidden_gradient, emitter.get_row_pointer(hidden), line_index)

    return types.void(width, rows, row_count, types.int64, gradients, prefetch_rows, prefetch_count), generate_code
