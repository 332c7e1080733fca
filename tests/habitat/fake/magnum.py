"""As much of Magnum's maths as the worker may use. Its numbers are float32."""

import numpy as np


class _Vector:
    __slots__ = ("_values",)

    def __init__(self, *values):
        values = values[0] if len(values) == 1 and isinstance(values[0], (list, tuple)) else values
        if len(values) != self._size or not all(isinstance(v, self._takes) for v in values):
            raise TypeError(f"{type(self).__name__}(): incompatible arguments {values}")
        self._values = np.array(values, self._dtype)

    def __array__(self, dtype=None, copy=None):
        return self._values.astype(dtype or self._dtype)

    def __add__(self, other):
        return type(self)((self._values + exactly(type(self), other)._values).tolist())


def _vector(name, size, dtype=np.float32, takes=(int, float)):
    members = {"__slots__": (), "_size": size, "_dtype": dtype, "_takes": takes}
    return type(name, (_Vector,), members)


Vector2, Vector3, Vector4 = (_vector(f"Vector{size}", size) for size in (2, 3, 4))
Vector2i = _vector("Vector2i", 2, np.int32, int)


class Range3D:
    __slots__ = ("max", "min")

    def __init__(self, low, high):
        self.min, self.max = (Vector3(*map(float, corner)) for corner in (low, high))


def exactly(kind, value):
    if not isinstance(value, kind):
        raise TypeError(f"{value!r} is no {kind}")
    return value
