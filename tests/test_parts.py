"""A `module:Class` that does not fit its protocol is refused with a cause and a fix."""

import pytest

import robomem
from robomem.models import Detector, Embedder
from robomem.settings import make_part
from stage import Palette


class Needy:
    def __init__(self, weights): ...


class Blind:
    def detect(self): ...


class Faulty:
    def __init__(self):
        raise TypeError("its own mistake")


@pytest.mark.parametrize(
    ("path", "protocol", "said"),
    [
        ("math:pi", Detector, "not a class"),
        ("robomem:Detector", Detector, "not a class"),
        ("test_parts:Needy", Detector, "no arguments.*weights"),
        ("test_parts:Blind", Detector, r"detect\(self, image\)"),
        ("test_parts:Blind", Embedder, "lacks embed_images, embed_texts, sharpness"),
        ("builtins:dict", Detector, "lacks detect"),
    ],
)
def test_a_misfit_is_explained(path, protocol, said):
    with pytest.raises(robomem.InputError, match=said):
        make_part(path, protocol)


def test_a_fitting_class_is_made_and_its_own_errors_are_left_alone():
    assert isinstance(make_part("stage:Palette", Embedder), Palette)
    with pytest.raises(TypeError, match="its own mistake"):
        make_part("test_parts:Faulty", Detector)


def test_a_robot_must_be_one_and_take_its_options():
    with pytest.raises(robomem.InputError, match=r"no Robot.*observe"):
        robomem.connect("test_parts:Blind")
    with pytest.raises(robomem.InputError, match="options seed"):
        robomem.connect("test_parts:Blind", seed=1)
