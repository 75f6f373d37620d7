"""Products of small matrices, where a call into BLAS would cost more in packing than in arithmetic."""

from typing import Any

from numba import types
from numba.core import cgutils

from gust_train.native.compiling import kernel
from gust_train.native.vectors import SINGLES, Vector, intrinsic, pointer_to

PANEL = 16
"""The columns that are multiplied at once."""
# Twelve vectors of sums hide the latency of two multiply-add units, and leave registers for the operands.
_ROWS = 12 * SINGLES // PANEL


def _block(rows: int) -> Any:
    """`rows` by `PANEL` entries of a product. It is unrolled here, as Numba keeps no array in registers."""
    vector, columns = Vector(types.float32), range(0, PANEL, SINGLES)

    @intrinsic
    def block(_: Any, left: Any, right: Any, result: Any, strides: Any, depth: Any, adds: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, args: Any) -> None:
            left, right, result, strides, depth, adds = args
            left_row, left_column, right_row, result_row = cgutils.unpack_tuple(builder, strides)

            def offset(count: Any, stride: Any, more: Any) -> Any:
                return builder.add(builder.mul(count, stride), more)

            index = cgutils.intp_t
            places = {
                (row, column): vector.at(builder, result, offset(index(row), result_row, index(column)))
                for row in range(rows)
                for column in columns
            }
            sums = {entry: cgutils.alloca_once_value(builder, vector.llvm(None)) for entry in places}
            with builder.if_then(adds):
                for entry, place in places.items():
                    builder.store(builder.load(place, align=4), sums[entry])
            with cgutils.for_range(builder, depth) as loop:
                starts = (vector.at(builder, right, offset(loop.index, right_row, index(each))) for each in columns)
                factors = [builder.load(start, align=4) for start in starts]
                for row in range(rows):
                    place = offset(index(row), left_row, builder.mul(loop.index, left_column))
                    weight = vector.holding(context, builder, builder.load(builder.gep(left, [place])), types.float32)
                    for column, factor in zip(columns, factors, strict=True):
                        total, product = sums[row, column], builder.fmul(weight, factor, flags=["contract"])
                        builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
            for entry, place in places.items():
                builder.store(builder.load(sums[entry]), place, align=4)

        return types.void(left, right, result, types.UniTuple(types.intp, 4), types.intp, types.boolean), emit

    return block


_THIRD = _ROWS // 3
_full_block, _two_thirds, _one_third, _one_row = map(_block, (_ROWS, 2 * _THIRD, _THIRD, 1))


@kernel
def multiply(left: Any, right: Any, result: Any, shape: Any, strides: Any, right_panel: int, adds: bool) -> None:
    """`result = left @ right`, or `+=`, on pointers. An entry's value does not depend on its row's place.

    `shape` is rows, depth and columns, a multiple of `PANEL`. `strides` are between the rows of `left`, its columns,
    the rows of `right` and those of `result`; `right_panel` is between the panels of `right`.
    """
    rows, depth, columns = shape
    for panel in range(columns // PANEL):
        factors, row = pointer_to(right, panel * right_panel), 0
        while row < rows:
            weights, sums = pointer_to(left, row * strides[0]), pointer_to(result, row * strides[3] + panel * PANEL)
            # Short blocks wait on their own sums, so four thirds are split evenly.
            if row + _ROWS <= rows and row + 4 * _THIRD != rows:
                _full_block(weights, factors, sums, strides, depth, adds)
                row += _ROWS
            elif row + 2 * _THIRD <= rows:
                _two_thirds(weights, factors, sums, strides, depth, adds)
                row += 2 * _THIRD
            elif row + _THIRD <= rows:
                _one_third(weights, factors, sums, strides, depth, adds)
                row += _THIRD
            else:
                _one_row(weights, factors, sums, strides, depth, adds)
                row += 1
