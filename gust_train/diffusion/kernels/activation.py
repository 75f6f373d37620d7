"""SiLU on vectors."""

import math
from typing import Any

from gust_train.native.compiling import kernel
from gust_train.native.vectors import clamped, exponent_bits

# Adding this leaves the nearest whole number in a float's last bits, with the bias of an exponent.
_ROUNDER = 1.5 * 2**23 + 127
_LN2 = math.log(2)
_T2, _T3, _T4, _T5 = (_LN2**order / math.factorial(order) for order in range(2, 6))


@kernel
def sigmoid(values: Any) -> Any:
    """To one part in 300,000. It stays above 1e-12, since denormal numbers are slow."""
    power = clamped(values * (-1 / _LN2), 40.0)
    rounded = power + _ROUNDER
    rest = power - (rounded - _ROUNDER)
    series = 1 + rest * (_LN2 + rest * (_T2 + rest * (_T3 + rest * (_T4 + rest * _T5))))
    return 1 / (1 + series * exponent_bits(rounded))


@kernel
def silu(values: Any) -> Any:
    return values * sigmoid(values)


@kernel
def silu_slope(values: Any) -> Any:
    gate = sigmoid(values)
    return gate * (1 + values * (1 - gate))
