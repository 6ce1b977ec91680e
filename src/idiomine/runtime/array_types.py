"""Array annotations by dtype. Shapes are given in docstrings."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool]
type Int8Array = NDArray[np.int8]
type Int16Array = NDArray[np.int16]
type Int32Array = NDArray[np.int32]
type Int64Array = NDArray[np.int64]
type UInt8Array = NDArray[np.uint8]
type UInt32Array = NDArray[np.uint32]
type UInt64Array = NDArray[np.uint64]
type Float16Array = NDArray[np.float16]
type Float32Array = NDArray[np.float32]
type Float64Array = NDArray[np.float64]

# For functions that accept several widths.
type IntegerArray = NDArray[np.integer[Any]]
type FloatArray = NDArray[np.floating[Any]]
type NumberArray = NDArray[np.integer[Any] | np.floating[Any]]

# For arrays whose dtype is known only from a file.
type AnyArray = NDArray[Any]
