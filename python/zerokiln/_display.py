"""What a person sees of a command while it works."""

import sys
import warnings
from typing import Any


class Display:
    """Shows warnings, and nothing else."""

    def note(self, text: str) -> None:
        pass

    def progress(self, bar: str) -> None:
        """An empty bar removes the last one."""

    def warning(self, text: str) -> None:
        self.progress("")
        warnings.warn(text, RuntimeWarning, stacklevel=2)


class Log(Display):
    def note(self, text: str) -> None:
        self.progress("")
        print(text, file=sys.stderr)


class Terminal(Log):
    def __init__(self) -> None:
        self.bar_length = 0

    def progress(self, bar: str) -> None:
        print(f"\r{bar:{self.bar_length}}\r", end="", file=sys.stderr, flush=True)
        self.bar_length = len(bar)


class Notebook(Display):
    """One output that is updated in place."""

    def __init__(self) -> None:
        from IPython.display import display

        self.lines: list[str] = []
        self.handle: Any = display({"text/plain": ""}, raw=True, display_id=True)

    def note(self, text: str) -> None:
        self.lines.append(text)
        self.progress("")

    def progress(self, bar: str) -> None:
        self.handle.update({"text/plain": "\n".join([*self.lines, bar]).rstrip()}, raw=True)


def open_display(quiet: bool) -> Display:
    if quiet:
        return Display()
    if "ipykernel" in sys.modules:
        return Notebook()
    return Terminal() if sys.stderr.isatty() else Log()
