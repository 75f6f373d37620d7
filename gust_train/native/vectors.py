"""What kernels need beyond plain Numba: raw pointers, and vectors that stay in registers.

All of it is generic LLVM, which every processor's back end lowers to the instructions that it has.
Vectors take `+`, `-`, `*` and `/`, with each other and with numbers; products and sums are fused where they can be.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features

# Numba's annotations count an intrinsic's typing context as an argument.
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic

_FEATURES = getattr(config, "CPU_FEATURES", None)
# Doubles in a vector. Wider than the registers would be correct, but would spill them.
LANES = 8 if "+avx512f" in (get_host_cpu_features() if _FEATURES is None else _FEATURES) else 4
SINGLES = 2 * LANES


class Vector(types.Type):
    def __init__(self, number: Any, lanes: int | None = None) -> None:
        self.number, self.lanes = number, lanes or LANES * 64 // number.bitwidth
        self.llvm = ir.VectorType(ir.DoubleType() if number == types.float64 else ir.FloatType(), self.lanes)
        super().__init__(name=f"Gust{self.lanes}x{number}")

    def at(self, builder: Any, pointer: Any, index: Any) -> Any:
        return builder.bitcast(builder.gep(pointer, [index]), self.llvm.as_pointer())

    def holding(self, context: Any, builder: Any, value: Any, kind: Any) -> Any:
        """The value itself if it is a vector, and else the number in every lane."""
        if kind == self:
            return value
        number = context.cast(builder, value, kind, self.number)
        first = builder.insert_element(self.llvm(None), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, self.lanes)(None))


@extending.register_model(Vector)
class _VectorModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


@intrinsic
def pointer_to(_: Any, array: Any, index: Any) -> Any:
    """A pointer to element `index` of a contiguous array, which the caller must keep alive, or beyond a pointer."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        is_array = isinstance(array, types.Array)
        return builder.gep(
            context.make_array(array)(context, builder, args[0]).data if is_array else args[0], [args[1]]
        )

    return types.CPointer(array.dtype)(array, types.intp), emit


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Any:
    """The vector that starts at `pointer[index]`."""
    vector = Vector(pointer.dtype)

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(vector.at(builder, *args), align=4)

    return vector(pointer, types.intp), emit


@intrinsic
def store(_: Any, pointer: Any, index: Any, value: Any) -> Any:
    """Write a vector from `pointer[index]` on."""
    vector = Vector(pointer.dtype)

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], vector.at(builder, args[0], args[1]), align=4)

    return types.void(pointer, types.intp, vector), emit


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A vector with `number` in every lane."""
    vector = Vector(number)

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return vector.holding(context, builder, args[0], number)

    return vector(number), emit


@intrinsic
def add_pair(_: Any, target: Any, target_index: Any, source: Any, source_index: Any) -> Any:
    """Add two consecutive numbers of `source` to two of `target`."""
    pair = Vector(target.dtype, 2)

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> None:
        to, of = pair.at(builder, args[0], args[1]), pair.at(builder, args[2], args[3])
        builder.store(builder.fadd(builder.load(to, align=4), builder.load(of, align=4)), to, align=4)

    return types.void(target, types.intp, source, types.intp), emit


@intrinsic
def clamped(_: Any, vector: Any, limit: Any) -> Any:
    """Each lane brought to between `-limit` and `limit`."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value, highest = args[0], vector.holding(context, builder, args[1], limit)
        for bound, beyond in ((highest, ">"), (builder.fneg(highest), "<")):
            value = builder.select(builder.fcmp_ordered(beyond, value, bound), bound, value)
        return value

    return vector(vector, limit), emit


@intrinsic
def exponent_bits(_: Any, vector: Any) -> Any:
    """The singles whose exponents are the last bits of these, and whose mantissas are zero."""
    whole = ir.VectorType(cgutils.int32_t, vector.lanes)

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.bitcast(builder.shl(builder.bitcast(args[0], whole), whole(23)), vector.llvm)

    return vector(vector), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, in every lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        value, order = args[0], ir.VectorType(cgutils.int32_t, vector.lanes)
        for bit in range(vector.lanes.bit_length() - 1):
            partners = order([lane ^ 1 << bit for lane in range(vector.lanes)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, partners))
        return value

    return vector(vector), emit


@intrinsic
def root(_: Any, vector: Any) -> Any:
    """The square root of each lane."""

    def emit(_context: Any, builder: Any, _: Any, args: Any) -> Any:
        name, kind = f"llvm.sqrt.v{vector.lanes}f{vector.number.bitwidth}", ir.FunctionType(vector.llvm, [vector.llvm])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return vector(vector), emit


def _define(symbol: Any, instruction: str) -> None:
    """Lowered directly: an overload would be compiled as a function of its own for each pair of types."""

    @extending.type_callable(symbol)
    def _(_context: Any) -> Any:
        return lambda left, right: next((kind for kind in (left, right) if isinstance(kind, Vector)), None)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = zip(args, signature.args, strict=True)
        vectors = [signature.return_type.holding(context, builder, value, kind) for value, kind in operands]
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        extending.lower_builtin(symbol, *kinds)(emit)


for _symbols, _instruction in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv,), "fdiv"),
):
    for _symbol in _symbols:
        _define(_symbol, _instruction)
