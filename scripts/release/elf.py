"""Reads and renames what a 64-bit little-endian ELF file asks of the dynamic loader."""

import struct
from collections.abc import Iterator, Mapping
from typing import NamedTuple

DT_NEEDED = 1


class Section(NamedTuple):
    start: int
    size: int


class Elf:
    def __init__(self, content: bytes) -> None:
        self.content = bytearray(content)
        table, entry_size, count, names = self._read("40xQ10xHHH", 0)
        headers = [self._read("I20xQQ", table + index * entry_size) for index in range(count)]
        self.sections = {self._text(headers[names][1] + name): Section(start, size) for name, start, size in headers}

    def needed(self) -> list[str]:
        start, size = self.sections[".dynamic"]
        entries = (self._read("qQ", offset) for offset in range(start, start + size, 16))
        return [self._dynamic_name(value) for tag, value in entries if tag == DT_NEEDED]

    def rename(self, beginnings: Mapping[str, str]) -> None:
        """Changes how names of libraries and symbol versions begin. Nothing moves, so each keeps its length."""
        start, size = self.sections[".dynstr"]
        names = memoryview(self.content)[start : start + size]
        for old, new in beginnings.items():
            names[:] = bytes(names).replace(f"\0{old}".encode(), f"\0{new}".encode())
        for hash_at, name in self._versions():
            struct.pack_into("<I", self.content, hash_at, _elf_hash(self._dynamic_name(name)))

    def _versions(self) -> Iterator[tuple[int, int]]:
        """For each version that is defined or needed: where its hash is, and its name's place in .dynstr."""
        if defined := self.sections.get(".gnu.version_d"):
            for definition in self._chain(defined.start, link=16):
                yield definition + 8, self._word(definition + self._word(definition + 12))
        if needed := self.sections.get(".gnu.version_r"):
            for library in self._chain(needed.start, link=12):
                for need in self._chain(library + self._word(library + 8), link=12):
                    yield need, self._word(need + 8)

    def _chain(self, offset: int, link: int) -> Iterator[int]:
        """The records of a list in which the word at `link` is the distance to the next."""
        yield offset
        while distance := self._word(offset + link):
            offset += distance
            yield offset

    def _read(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(f"<{layout}", self.content, offset)

    def _word(self, offset: int) -> int:
        return self._read("I", offset)[0]

    def _text(self, offset: int) -> str:
        return self.content[offset : self.content.index(0, offset)].decode()

    def _dynamic_name(self, offset: int) -> str:
        return self._text(self.sections[".dynstr"].start + offset)


def _elf_hash(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value & 0xF0000000) >> 24) & 0x0FFFFFFF
    return value
