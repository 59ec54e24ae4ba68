"""A pretty-printer whose children never end."""

import itertools
from typing import Iterator

import gdb


class PairPrinter:
    def __init__(self, pair: gdb.Value) -> None:
        self.pair = pair

    def to_string(self) -> str:
        return "a pair"

    def children(self) -> Iterator[tuple[str, gdb.Value]]:
        return ((f"[{index}]", self.pair["left"] + index) for index in itertools.count())


gdb.pretty_printers.append(lambda value: PairPrinter(value) if value.type.tag == "pair" else None)
