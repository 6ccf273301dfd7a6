"""Turns the program's own help into a manual page."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from release.project import SUMMARY, version

DESCRIPTION_COLUMN = 30
ESCAPES = {ord("\\"): r"\e", ord("-"): r"\-", ord("`"): r"\(ga", ord("'"): r"\(aq"}
Entry = tuple[str, str]


@dataclass
class Help:
    description: str = ""
    usage: str = ""
    commands: list[Entry] = field(default_factory=list)
    arguments: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def manual_page(rigup: Callable[..., str]) -> str:
    """`rigup` runs the program, and returns its output."""
    return "\n".join((*_lines(rigup), ""))


def _lines(rigup: Callable[..., str]) -> Iterator[str]:
    main = _parse(rigup("--help"))
    yield from (f'.TH RIGUP 1 "" "rigup {version()}"', ".nh", ".ad l")
    yield from (".SH NAME", rf"rigup \- {SUMMARY.lower()}")
    yield from (".SH SYNOPSIS", _bold(main.usage))
    yield from (".SH DESCRIPTION", _escape(main.description))
    for note in main.notes:
        yield from (".PP", _escape(note))
    yield from (".SH OPTIONS", "Every command takes these, before or after its name.", *_list(main.arguments))
    yield ".SH COMMANDS"
    for name, _ in main.commands:
        command = _parse(rigup(name, "--help"))
        yield from (f".SS {_escape(name)}", _bold(command.usage), ".PP", _escape(command.description))
        yield from _list([entry for entry in command.arguments if entry not in main.arguments])


def _parse(text: str) -> Help:
    found = Help()
    for paragraph in re.split(r"\n\s*\n", text.strip()):
        heading, _, body = paragraph.partition("\n")
        words = " ".join(paragraph.split())
        if heading.endswith(":") and body.startswith("  "):
            (found.commands if "COMMANDS" in heading.upper() else found.arguments).extend(_entries(body))
        elif not found.description:
            found.description = words
        elif not found.usage:
            found.usage = words
        else:
            found.notes.append(words)
    return found


def _entries(body: str) -> Iterator[Entry]:
    for entry in re.split(rf"\n(?! {{{DESCRIPTION_COLUMN}}})", body):
        first = entry.partition("\n")[0]
        # A term that is too long for its column has the line to itself, and ends in a space.
        is_alone = first.endswith(" ") or first[DESCRIPTION_COLUMN - 1 : DESCRIPTION_COLUMN] != " "
        end = len(first) if is_alone else DESCRIPTION_COLUMN
        yield " ".join(entry[:end].split()), " ".join(entry[end:].split())


def _list(entries: list[Entry]) -> Iterator[str]:
    for term, description in entries:
        yield from (".TP", _bold(term), _escape(description))


def _bold(text: str) -> str:
    return rf"\fB{_escape(text)}\fR"


def _escape(text: str) -> str:
    escaped = text.translate(ESCAPES)
    return rf"\&{escaped}" if escaped.startswith(".") else escaped
