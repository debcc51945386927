"""The errors that a bug report quotes, and whether a run gave one of them. Pure."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from compat_matrix.model.cell import Problem
from compat_matrix.results.signature import signature
from compat_matrix.system.text import one_line

_TYPE = r"(?:[A-Z]\w{0,60})?(?:Error|Exception|Warning|NotFound|Exit)\w{0,20}|(?<=\w\.)error"
_ERROR = re.compile(rf"(?<![\w\"'.])(?<!except )(?:\w{{1,40}}\.){{0,8}}({_TYPE}): ?(\S.{{0,600}})")
# Any name will do for the line that ends a traceback, and it may have no message.
_AFTER_FRAMES = re.compile(
    r'^( {0,40})  File ".{1,400}", line \d+.*\n(?:\1 .*\n){0,6}'
    r"\1(?:\w{1,40}\.){0,8}([A-Z]\w{1,80})(?:: ?(.{0,600}))?$",
    re.MULTILINE,
)
# As `repr` shows it.
_CALLED = re.compile(rf"""^({_TYPE})\((["'])(.{{1,600}})\2,?\)$""", re.MULTILINE)
_QUOTED = re.compile(r"""['"]([\w.]+)['"]""")
NO_NAME = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
NO_SUBMODULE = re.compile(r"No module named '(\w+\.[\w.]+)'")
NO_ATTRIBUTE = re.compile(r"module '([\w.]+)' has no attribute '(\w+)'")
NO_MEMBER = re.compile(r"(?:type object )?'([A-Z]\w+)'(?: object)? has no attribute '(\w+)'")
# Python has one type for each of these, so people leave it out.
_TYPES = {NO_NAME: "ImportError", NO_SUBMODULE: "ModuleNotFoundError", NO_ATTRIBUTE: "AttributeError"}
_LOCATION = re.compile(r" \((?:unknown location|[^()]{0,20}[/\\].*)\)?")
_COMPARED = 160
_LEAST_QUOTE = 20
_ALIKE = 0.85


def errors_in(text: str) -> list[Problem]:
    """Each once, in the order of the text."""
    found = [(m.start(1), m[1], m[2]) for m in _ERROR.finditer(text)]
    found += [(m.start(2), m[2], m[3] or "") for m in _AFTER_FRAMES.finditer(text)]
    found += [(m.start(1), m[1], m[3]) for m in _CALLED.finditer(text)]
    problems = [
        Problem(kind, message.partition("`")[0].strip(" *") or message) for _, kind, message in sorted(found)
    ]
    bare = (Problem(kind, m[0]) for pattern, kind in _TYPES.items() for m in pattern.finditer(text))
    problems += [one for one in bare if not any(one.message in typed.message for typed in problems)]
    return list(dict.fromkeys(problems))


def _gist(problem: Problem) -> str:
    message = _LOCATION.sub("", one_line(problem.message).replace("`", ""))
    message = NO_MEMBER.sub(r"'\1' object has no attribute '\2'", message)
    return signature(Problem("E", message)).removeprefix("E").removeprefix(": ")[:_COMPARED].rstrip(". \"'")


def same_error(reported: Problem, seen: Problem) -> bool:
    """People cut a message short, and its details vary. Names in quotes tell two bugs apart."""
    if reported.type != seen.type.rpartition(".")[2]:
        return False
    ours, theirs = _gist(reported), _gist(seen)
    shorter = min(len(ours), len(theirs))
    if shorter < _LEAST_QUOTE:
        return ours == theirs
    names = zip(_QUOTED.findall(f"{ours}'"), _QUOTED.findall(f"{theirs}'"), strict=False)
    alike = SequenceMatcher(None, ours[:shorter], theirs[:shorter], autojunk=False).ratio() >= _ALIKE
    return alike and all(one == other for one, other in names)


def among(seen: Problem, reported: Iterable[Problem]) -> bool:
    return any(same_error(one, seen) for one in reported)


def is_described(seen: Problem, text: str) -> bool:
    """Whether a text that quotes no message names the error's type, and the very name that is gone."""
    gone = NO_NAME.search(seen.message)
    names = [seen.type, *gone.groups()] if gone else []
    return bool(names) and all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for name in names)


def is_quoted(message: str, text: str) -> bool:
    """Whether the text has a message of some length word for word, though perhaps without its type."""
    start = one_line(message)[: _COMPARED // 2].rstrip(".")
    return len(start) >= _LEAST_QUOTE and start in one_line(text)
