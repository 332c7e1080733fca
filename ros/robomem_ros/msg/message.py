"""What every message is: named fields with defaults."""

from array import array
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

# Each kind of number as a type code, which array and NumPy read alike.
NUMBERS = {
    **{"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "float64": "d"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q", "byte": "B", "char": "B"},
}


@dataclass(frozen=True)
class Field:
    kind: Any  # a primitive's name, or a message class
    many: bool = False
    length: int | None = None  # of a fixed array
    default: Any = None

    @property
    def is_bytes(self) -> bool:
        return self.many and self.kind in ("uint8", "char")

    def blank(self) -> Any:
        if self.many:
            return self.held([self._one() for _ in range(self.length or 0)])
        return self._one() if self.default is None else self.default

    def held(self, values: Any) -> Any:
        """An array's values in rclpy's containers, but for bytes, which are NumPy's."""
        if self.is_bytes and isinstance(values, bytes | bytearray | memoryview):
            return np.frombuffer(values, np.uint8)
        if self.kind not in NUMBERS:
            return list(values)
        if self.is_bytes or self.length is not None:
            return np.asarray(values, NUMBERS[self.kind])
        return array(NUMBERS[self.kind], list(values))

    def _one(self) -> Any:
        if self.kind in NUMBERS:
            return 0.0 if self.kind.startswith("float") else 0
        if isinstance(self.kind, str):
            return False if self.kind == "bool" else ""
        return self.kind()


class Message:
    __slots__ = ()
    __msgtype__: ClassVar[str]
    __fields__: ClassVar[dict[str, Field]]

    def __init__(self, **values: Any) -> None:
        for name, field in self.__fields__.items():
            if name not in values:
                object.__setattr__(self, name, field.blank())
        for name, value in values.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if (field := self.__fields__.get(name)) is None:
            known = ", ".join(self.__fields__) or "none"
            raise AttributeError(f"{self.__msgtype__} has no field {name!r}. It has: {known}.")
        object.__setattr__(self, name, field.held(value) if field.many else value)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        pairs = ((getattr(self, name), getattr(other, name)) for name in self.__fields__)
        return all(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b for a, b in pairs)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__fields__)
        return f"{type(self).__name__}({fields})"
