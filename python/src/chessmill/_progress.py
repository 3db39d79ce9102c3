"""The progress bar of a command: in a notebook, on a terminal, or else none."""

import html
import shutil
import sys
from typing import Any, Self


class Progress:
    def __init__(self) -> None:
        ipython = sys.modules.get("IPython")
        self._in_notebook = hasattr(ipython and ipython.get_ipython(), "kernel")
        self._display: Any = None
        self._width = 0  # of the text on the terminal

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._draw("")
        if self._display:
            self._display.update({"text/plain": ""}, raw=True)

    def show(self, done: int, total: int, text: str, **_: object) -> None:
        if self._in_notebook:
            # Plain HTML needs no widget extension. Without a value, the bar shows only activity.
            amount = f' value="{done}" max="{total}"' if total > 0 else ""
            bar = f"<progress{amount}></progress> {html.escape(text)}"
            bundle = {"text/html": bar, "text/plain": text}
            if self._display:
                self._display.update(bundle, raw=True)
            else:
                display = sys.modules["IPython.display"].display
                self._display = display(bundle, raw=True, display_id=True)
        elif sys.stderr.isatty():
            self._draw(text[: shutil.get_terminal_size().columns - 1])

    def note(self, line: str) -> None:
        self._draw("")
        print(line, end="", file=sys.stderr, flush=True)

    def _draw(self, text: str) -> None:
        if text or self._width:
            print(f"\r{text:{self._width}}\r", end="", file=sys.stderr, flush=True)
        self._width = len(text)
