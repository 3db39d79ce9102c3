"""Serves the program on standard input and output, until the input ends."""

import os
import signal
import sys
from contextlib import suppress

from .._errors import Error


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program gets Ctrl-C too, and ends the input
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)  # what a library prints is not an answer
        try:
            from .serve import serve

            serve(sys.stdin.buffer, answers)
        except ModuleNotFoundError as error:
            sys.exit(f"No module named {error.name}")
        except Error as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
