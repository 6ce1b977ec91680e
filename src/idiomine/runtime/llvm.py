"""LLVM instructions shared by the intrinsics of CBOW and of the fast method."""

from llvmlite import ir
from numba.core import cgutils

FAST_MATH_FLAGS = ("fast",)
L1_LOCALITY, L2_LOCALITY = 3, 2  # the locality argument of llvm.prefetch

_INT32 = ir.IntType(32)
_PREFETCH_FOR_READ, _DATA_CACHE = _INT32(0), _INT32(1)


def emit_broadcast(builder: ir.IRBuilder, scalar: ir.Value, lane_count: int) -> ir.Value:
    vector = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, lane_count), None), scalar, _INT32(0))
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, lane_count), None))


def emit_half_vector(builder: ir.IRBuilder, vector: ir.Value, half_index: int) -> ir.Value:
    size = vector.type.count // 2
    lanes = ir.Constant(ir.VectorType(_INT32, size), list(range(half_index * size, (half_index + 1) * size)))
    return builder.shuffle_vector(vector, vector, lanes)


def emit_horizontal_sum(builder: ir.IRBuilder, vector: ir.Value) -> ir.Value:
    while vector.type.count > 1:
        low, high = emit_half_vector(builder, vector, 0), emit_half_vector(builder, vector, 1)
        vector = builder.fadd(low, high, flags=FAST_MATH_FLAGS)
    return builder.extract_element(vector, _INT32(0))


def emit_prefetch(builder: ir.IRBuilder, pointer: ir.Value, locality: int) -> None:
    function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
    address = builder.bitcast(pointer, cgutils.voidptr_t)
    builder.call(function, [address, _PREFETCH_FOR_READ, _INT32(locality), _DATA_CACHE])
