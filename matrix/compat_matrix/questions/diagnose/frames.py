"""The frames of the tracebacks in a bug report, as Python, IPython and pytest print them. Pure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_INSTALLED = re.compile(r"-packages[/\\]([\w/\\]+)\.py\b(.{0,60})")
_HEADER = re.compile(
    r'File "(?P<path>[^"\n]{1,400})", line \w+(?:, in ?(?P<function>[\w<>]+))?'
    r"|^(?P<short>\S{1,400}\.py):\d+: in (?P<test>[\w<>]+)$",
    re.MULTILINE,
)
_IPYTHON_HEADER = re.compile(
    r"(?:File )?(?P<path>\S.{0,400}?\.py|<ipython-input-[\w-]+>|(?:Cell|Input) In ?\[\d+\])"
    r"(?::\d+)?(?:, line \d+)?(?:,? in (?:\w+\.)*(?P<function>[\w<>]+).*)?"
)
_ARROW = re.compile(r"-+> ?\d+ (.+)")
_MARKED = re.compile(r">(?:   )+ *(\S.*)")
_LOCATION = re.compile(r"(\S{1,400}\.py):\d+: ?\w*")
_LONGEST_LINE = 600


@dataclass(frozen=True)
class Frame:
    module: str | None  # of an installed package
    function: str | None
    line: str


def frames_in(text: str) -> list[Frame]:
    """Those that show their line, the outermost first."""
    lines = [line[:_LONGEST_LINE] for line in text.split("\n")]
    return [*_of_python(text)] or [*_of_ipython(lines)] or [*_of_pytest(lines)]


def modules_in_frames(text: str) -> list[str]:
    """The top-level modules that the report's tracebacks pass through, outermost first."""
    return list(dict.fromkeys(re.split(r"[/\\]", path)[0] for path, _ in _INSTALLED.findall(text)))


def imported_modules(text: str) -> list[str]:
    """The installed modules that were being imported, outermost first."""
    found = _INSTALLED.findall(text)
    modules = (_dotted(path) for path, rest in found if "<module>" in rest or re.fullmatch(r":\d+", rest))
    return [module for module in modules if not module.endswith("__main__")]


def _dotted(path: str) -> str:
    return re.sub(r"[/\\]+", ".", path).removesuffix(".__init__")


def _module(path: str) -> str | None:
    found = _INSTALLED.search(path)
    return _dotted(found[1]) if found else None


def _of_python(text: str) -> Iterator[Frame]:
    for header in _HEADER.finditer(text):
        # Pasting can lose the line breaks, and a log puts its stamp before each line.
        after = _HEADER.split(text[header.end() : header.end() + 2 * _LONGEST_LINE])[0]
        line = next((line for line in after.split("\n") if line.strip()), "")
        stamp = text[max(header.start() - 200, 0) : header.start()].rpartition("\n")[2].rstrip()
        line = re.sub("^" + re.sub(r"\d+", r"\\d+", re.escape(stamp)), "", line)
        module = _module(header["path"] or header["short"])
        yield Frame(module, header["function"] or header["test"], line.strip())


def _of_ipython(lines: list[str]) -> Iterator[Frame]:
    header = None
    for line in map(str.strip, lines):
        if header and (arrow := _ARROW.fullmatch(line)):
            yield Frame(_module(header["path"]), header["function"], arrow[1].strip())
        header = _IPYTHON_HEADER.fullmatch(line) or header


def _of_pytest(lines: list[str]) -> Iterator[Frame]:
    """It marks the line, and names the file after it."""
    for number, line in enumerate(lines):
        if marked := _MARKED.fullmatch(line):
            location = next(filter(None, map(_LOCATION.match, lines[number : number + 40])), None)
            yield Frame(location and _module(location[1]), None, marked[1])
