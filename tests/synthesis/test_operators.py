from itertools import product

import numpy as np
import pytest
import torch

from gust_train.synthesis.edges import smooth_noise
from gust_train.synthesis.operators import OPERATORS
from gust_train.synthesis.subsets import apply_to

from .shapes import LOPSIDED, canvas_of, draws_for, operate


@pytest.mark.parametrize("name", OPERATORS)
def test_every_corner_of_the_allowed_parameters_is_finite(name):
    parameters = OPERATORS[name].parameters
    corners = torch.tensor(list(product(*((kind.low, kind.high) for kind in parameters.values()))))
    for design in (LOPSIDED[8:20, 10:19], np.ones((1, 1)), np.zeros((2, 3))):
        canvas = canvas_of(design, len(corners))
        result = operate(name, canvas, **dict(zip(parameters, corners.T, strict=True)))
        assert result.field.shape == canvas.field.shape
        assert result.field.isfinite().all()
        assert torch.equal(canvas.field, canvas_of(design, len(corners)).field)


@pytest.mark.parametrize("chosen", [[True] * 3, [False] * 3, [False, True, True]])
def test_only_the_chosen_cells_change_and_each_as_it_would_among_all(chosen):
    canvas, chosen = canvas_of(LOPSIDED, 3), torch.tensor(chosen)
    values = dict.fromkeys(("amplitude", "length", "stretch"), torch.tensor([1.0, 2.0, 3.0]))
    expected = torch.where(chosen[:, None, None], smooth_noise(canvas, draws_for(3), **values).field, canvas.field)
    np.testing.assert_allclose(
        apply_to(chosen, canvas, draws_for(3), smooth_noise, **values).field, expected, atol=1e-5
    )
