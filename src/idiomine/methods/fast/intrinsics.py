"""Numba intrinsics for the innermost loops: a vector sum that is accumulated in registers, and a prefetch."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from idiomine.methods.fast.word_vectors import DIMENSIONS
from idiomine.runtime import llvm

_INT8_VECTOR = ir.VectorType(ir.IntType(8), DIMENSIONS)
_INT16_VECTOR = ir.VectorType(ir.IntType(16), DIMENSIONS)
_FLOAT32_VECTOR = ir.VectorType(ir.FloatType(), DIMENSIONS)
_INT32 = ir.IntType(32)


@intrinsic  # type: ignore[untyped-decorator]
def add_normalized_sum(typing_context: Any, table: Any, word_ids: Any, word_count: Any, total: Any) -> Any:
    """total += s / |s|, where s is the sum of the rows table[word_ids[:word_count]].

    `table` is int8 (words, DIMENSIONS), `word_ids` is int32 and `total` is float32 (DIMENSIONS,).
    """

    def generate_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        def get_data_pointer(argument_index: int, element_type: ir.Type) -> ir.Value:
            array = context.make_array(signature.args[argument_index])(context, builder, arguments[argument_index])
            return builder.bitcast(array.data, element_type.as_pointer())

        table_pointer, ids_pointer = get_data_pointer(0, _INT8_VECTOR), get_data_pointer(1, _INT32)
        total_pointer = get_data_pointer(3, _FLOAT32_VECTOR)
        accumulator = cgutils.alloca_once_value(builder, ir.Constant(_INT16_VECTOR, None))
        with cgutils.for_range(builder, arguments[2]) as loop:
            word_id = builder.load(builder.gep(ids_pointer, [loop.index]))
            row = builder.load(builder.gep(table_pointer, [word_id]), align=1)
            builder.store(builder.add(builder.load(accumulator), builder.sext(row, _INT16_VECTOR)), accumulator)
        vector = builder.sitofp(builder.load(accumulator), _FLOAT32_VECTOR)
        inverse_norm = llvm.emit_broadcast(builder, _emit_inverse_norm(builder, vector), DIMENSIONS)
        unit_vector = builder.fmul(vector, inverse_norm, flags=llvm.FAST_MATH_FLAGS)
        new_total = builder.fadd(builder.load(total_pointer, align=4), unit_vector, flags=llvm.FAST_MATH_FLAGS)
        builder.store(new_total, total_pointer, align=4)

    return types.void(table, word_ids, types.int64, total), generate_code


@intrinsic  # type: ignore[untyped-decorator]
def prefetch_element(typing_context: Any, array: Any, index: Any) -> Any:
    """Prefetch the element of `array` at the flat `index`. An index out of bounds is safe."""

    def generate_code(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        pointer = builder.gep(context.make_array(array)(context, builder, arguments[0]).data, [arguments[1]])
        llvm.emit_prefetch(builder, pointer, llvm.L1_LOCALITY)

    return types.void(array, types.int64), generate_code


def _emit_inverse_norm(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    """1 / sqrt(|vector|^2 + 1). Adding 1 avoids a division by zero for an empty sum."""
    squares = builder.fmul(vector, vector, flags=llvm.FAST_MATH_FLAGS)
    one = ir.FloatType()(1)
    squared_norm = builder.fadd(llvm.emit_horizontal_sum(builder, squares), one)
    return builder.fdiv(one, builder.call(builder.module.declare_intrinsic("llvm.sqrt", [one.type]), [squared_norm]))
