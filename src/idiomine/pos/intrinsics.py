"""The compiled forms of two functions in `decoding`. Numba does not vectorize a sum of short rows, nor prefetch."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from idiomine.pos.tags import TAG_COUNT
from idiomine.runtime.jit import kernel
from idiomine.runtime.llvm import L1_LOCALITY, emit_half_vector, emit_prefetch

_LANE_COUNT, _LANE_BITS = 32, 5
_INT8, _INT16, _INT32, _INT64 = map(ir.IntType, (8, 16, 32, 64))


def _emit_selection(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
    data, own_data = (context.make_array(signature.args[i])(context, builder, arguments[i]).data for i in (0, 2))
    row_type, sum_type, key_type = (ir.VectorType(lane, _LANE_COUNT) for lane in (_INT8, _INT16, _INT32))
    sums = builder.sext(builder.load(builder.bitcast(own_data, row_type.as_pointer()), align=1), sum_type)
    for index in range(len(signature.args[1])):
        offset = builder.mul(builder.extract_value(arguments[1], index), _INT64(_LANE_COUNT))
        row = builder.load(builder.bitcast(builder.gep(data, [offset]), row_type.as_pointer()), align=1)
        sums = builder.add(sums, builder.sext(row, sum_type))
    # A key is a score followed by the complement of its tag, so that the lowest tag wins a tie.
    offsets = [_LANE_COUNT - 1 - lane if lane < TAG_COUNT else -(1 << 30) for lane in range(_LANE_COUNT)]
    keys = builder.shl(builder.sext(sums, key_type), ir.Constant(key_type, [_LANE_BITS] * _LANE_COUNT))
    keys = builder.add(keys, ir.Constant(key_type, offsets))
    while keys.type.count > 1:
        low, high = emit_half_vector(builder, keys, 0), emit_half_vector(builder, keys, 1)
        keys = builder.select(builder.icmp_signed(">", low, high), low, high)
    tag = builder.and_(builder.not_(builder.extract_element(keys, _INT32(0))), _INT32(_LANE_COUNT - 1))
    return builder.zext(tag, _INT64)


@intrinsic  # type: ignore[untyped-decorator]
def _select_tag(_typing_context: Any, weights: Any, rows: Any, form_row: Any) -> Any:
    if weights != types.Array(types.int8, 2, "C") or rows != types.UniTuple(types.int64, len(rows)):
        return None
    if form_row.layout != "C":
        return None
    return types.int64(weights, rows, form_row), _emit_selection


def _emit_prefetches(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> None:
    table = context.make_array(signature.args[0])(context, builder, arguments[0])
    data, stride = builder.bitcast(table.data, _INT8.as_pointer()), builder.extract_value(table.strides, 0)
    for index in range(len(signature.args[1])):
        offset = builder.mul(builder.extract_value(arguments[1], index), stride)
        emit_prefetch(builder, builder.gep(data, [offset]), L1_LOCALITY)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch_rows(_typing_context: Any, table: Any, rows: Any) -> Any:
    return types.void(table, rows), _emit_prefetches


@kernel(inline="llvm")
def prefetch_rows(table: Any, rows: Any) -> None:
    _prefetch_rows(table, rows)


@kernel(inline="llvm")
def select_tag(weights: Any, rows: Any, form_row: Any) -> Any:
    return _select_tag(weights, rows, form_row)
