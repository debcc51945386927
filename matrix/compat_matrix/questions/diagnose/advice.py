"""What the user can add where a report's error did not come. Pure."""

import re
from collections.abc import Iterator

from compat_matrix.model.cell import Problem
from compat_matrix.model.requirements import normalise

_TYPED = re.compile(r"^.{0,80}?(?:[$>λ%] |\bpython[\d.]{0,5} )(.{1,200})", re.MULTILINE)
_OPTION = re.compile(r"(?<!\S)--?[a-z][\w-]{0,40}")
_VARIABLE = re.compile(r"\b([A-Z][A-Z\d]{0,40}_[A-Z\d_]{1,60})\b")


def for_arguments(text: str, code: str) -> Iterator[str]:
    """The report shows a command with an option that its code defines."""
    typed = (option for line in _TYPED.findall(text) for option in _OPTION.findall(line))
    if option := next((one for one in typed if f'"{one}"' in code or f"'{one}'" in code), None):
        yield f"It was run with no arguments, and the report gives it {option}. Put those last, after --."


def for_variables(error: Problem) -> Iterator[str]:
    if "environment variable" in error.message.lower() and (found := _VARIABLE.search(error.message)):
        yield f"To get past that, add --env {found[1]}=VALUE."


def names_like(module: str) -> list[str]:
    """What a package is often called whose module's own name is not on the index."""
    name = normalise(module)
    affixed = [f"python-{name}", f"{name}-python", f"py{name}", f"py-{name}"]
    return [*affixed, f"{name.removesuffix('py').rstrip('-')}-py"]
