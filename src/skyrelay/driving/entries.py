"""The objects of a JSON document, read with messages that say where a mistake is."""

from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Self

import numpy as np

from skyrelay.problems import InputError


@dataclass(frozen=True)
class Entry:
    """An object that may have the fields `known`. A field that is null counts as left out."""

    source: str
    place: str  # such as "cars[2].", or nothing at the top
    fields: Any
    known: tuple[str, ...]

    def __post_init__(self) -> None:
        if not isinstance(self.fields, dict):
            raise self.fault("", f"is not an object. Write it as {{...}}, with {self._known}")
        for name in self.fields:
            if name not in self.known:
                near = get_close_matches(str(name), self.known, n=1, cutoff=0.4)
                remedy = f"Did you mean `{near[0]}`? " if near else ""
                raise self.fault(
                    str(name), f"is no field of a scene. {remedy}There are {self._known}"
                )

    def fault(self, name: str, words: str) -> InputError:
        place = (self.place + name).rstrip(".")
        return InputError(f"{self.source}: {f'`{place}`' if place else 'the scene'} {words}.")

    def has(self, name: str) -> bool:
        return self.fields.get(name) is not None

    def value(self, name: str) -> Any:
        if not self.has(name):
            raise self.fault(name, "is missing. Add it, as docs/driving-scenes.md shows")
        return self.fields[name]

    def child(self, name: str, known: tuple[str, ...]) -> Self:
        return type(self)(self.source, f"{self.place}{name}.", self.value(name), known)

    def children(self, name: str, known: tuple[str, ...]) -> Iterator[Self]:
        items = self.fields[name] if self.has(name) else []
        if not isinstance(items, list):
            raise self.fault(name, "is not a list. Write it as [{...}, {...}]")
        for number, item in enumerate(items):
            yield type(self)(self.source, f"{self.place}{name}[{number}].", item, known)

    def numbers(self, name: str, shape: tuple[int, ...], form: str) -> np.ndarray:
        """In the shape, -1 is any length but 0. `form` says the same in words."""
        value = self.value(name)
        try:
            array = np.array(value, float)
        except TypeError, ValueError:
            array = np.empty(0)
        sizes = zip(shape, array.shape, strict=False)
        if array.ndim != len(shape) or not all(n == m or (n == -1 and m) for n, m in sizes):
            raise self.fault(name, f"is not {form}. Write it as that")
        if not np.isfinite(array).all():
            raise self.fault(
                name, "holds a null or a number that is not finite. Leave that point out"
            )
        return array

    def size(self, name: str, default: float | None = None) -> float:
        """A number that is not negative."""
        if default is not None and not self.has(name):
            return default
        if (size := float(self.numbers(name, (), "a number"))) < 0:
            raise self.fault(name, f"is {size:g}. It cannot be negative")
        return size

    @property
    def _known(self) -> str:
        return ", ".join(f"`{name}`" for name in self.known)
