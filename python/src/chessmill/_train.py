"""`python -m chessmill train`: the program's `train`, with this interpreter's PyTorch."""

import os
import signal
import subprocess
import sys
from importlib.util import find_spec

from . import _program
from ._errors import Error


def main(arguments: list[str]) -> None:
    if not find_spec("torch"):  # the worker would say so only after the shards are checked
        raise Error("train needs torch: install chessmill[torch]")
    if "TORCHELASTIC_RUN_ID" in os.environ and os.environ["RANK"] != "0":
        # Under torchrun, rank 0 runs the program, and the others follow its worker.
        if not {"-h", "--help"} & set(arguments):
            from ._worker.serve import serve

            serve(None, None)
        return
    # A --device among the arguments comes later, and so wins.
    words = [str(_program.find_program()), "train", "--device=auto", *arguments]
    if os.name == "posix":
        os.execve(words[0], words, _program.environment())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the program gets Ctrl-C too
    sys.exit(subprocess.call(words, env=_program.environment()))
