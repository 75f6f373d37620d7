import pytest

from gust_train.errors import InputError
from gust_train.robust.specs import Spec, parse_specs


@pytest.mark.parametrize("text", ["C11>=0.2", " c11 >= .2 ", "C11 ≥ 2e-1", "C11>=+0.20"])
def test_a_requirement_as_people_type_it(text):
    assert parse_specs(text) == [Spec("C11", ">=", 0.2)]


def test_several_requirements():
    expected = [Spec("nu12", "<", -0.1), Spec("E1", ">", 5), Spec("volume_fraction", "<=", 0.5)]
    assert parse_specs(["nu12<−0.1, E1>5", "volume_fraction<=0.5"]) == expected
    assert parse_specs("nu12 < -0.1 and E1 > 5") == expected[:2]


@pytest.mark.parametrize("text", ["C11", "C11=0.2", "C11>=0,2", "C11>=2 MPa", "C44>1", "C11>1e999", ""])
def test_anything_else_is_refused(text):
    with pytest.raises(InputError, match="--spec"):
        parse_specs(text)
