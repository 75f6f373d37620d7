"""What the kernels need beyond plain Numba: raw pointers, and vectors that stay in registers.

All of it is generic LLVM, which every processor's back end lowers to the instructions that it has.
"""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features

# Numba's annotations lack the options below, and count an intrinsic's typing context as an argument.
_njit: Any = numba.njit
_intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_FEATURES = getattr(config, "CPU_FEATURES", None)
# Doubles in a vector. Wider than the registers would be correct, but would spill them.
LANES = 8 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 4


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code calls, and so needs no wrappers for Python."""
    return _njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


def entry_point(function: Callable[..., Any]) -> Any:
    """Compile a function for Python's threads to call, and cache it on disk with its kernels."""
    # Numba notices changes to the function's own file only, so the cache is named after all of them.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += f"_{zlib.crc32(sources):08x}"
    try:
        return _njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # Neither the installation nor the user's cache folder is writable.
        return _njit(function, nogil=True, error_model="numpy")


class Vector(types.Type):
    def __init__(self, lanes: int) -> None:
        self.llvm = ir.VectorType(ir.DoubleType(), lanes)
        super().__init__(name=f"GustVector{lanes}")


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


_WIDE, _PAIR = Vector(LANES), Vector(2)


def _vector_at(builder: Any, pointer: Any, index: Any, vector: Vector) -> Any:
    return builder.bitcast(builder.gep(pointer, [index]), vector.llvm.as_pointer())


@_intrinsic
def pointer_to(_: Any, array: Any, index: Any) -> Any:
    """A pointer to element `index` of a contiguous array, which the caller must keep alive."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, args[0]).data, [args[1]])

    return types.CPointer(array.dtype)(array, types.intp), emit


@_intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    """`pointer[index : index + LANES]`"""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_vector_at(builder, args[0], args[1], _WIDE), align=8)

    return _WIDE(pointer, types.intp), emit


@_intrinsic
def store(_: Any, pointer: Any, index: Any, vector: Any) -> Any:
    """`pointer[index : index + LANES] = vector`"""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _vector_at(builder, args[0], args[1], _WIDE), align=8)

    return types.void(pointer, types.intp, _WIDE), emit


@_intrinsic
def splat(_: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = builder.insert_element(_WIDE.llvm(None), args[0], cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))

    return _WIDE(types.float64), emit


@_intrinsic
def multiply(_: Any, left: Any, right: Any) -> Any:
    """`left * right`, lane by lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.fmul(*args)

    return _WIDE(_WIDE, _WIDE), emit


@_intrinsic
def subtract_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    """`total - left * right`, lane by lane, fused where the processor can."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.fsub(args[0], builder.fmul(args[1], args[2], flags=["contract"]), flags=["contract"])

    return _WIDE(_WIDE, _WIDE, _WIDE), emit


@_intrinsic
def add_pair(_: Any, target: Any, target_index: Any, source: Any, source_index: Any) -> Any:
    """Add two consecutive numbers of `source` to two of `target`."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> None:
        to, of = _vector_at(builder, args[0], args[1], _PAIR), _vector_at(builder, args[2], args[3], _PAIR)
        builder.store(builder.fadd(builder.load(to, align=8), builder.load(of, align=8)), to, align=8)

    return types.void(target, types.intp, source, types.intp), emit
