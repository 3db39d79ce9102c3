"""The commands that need Python: `python -m chessmill train` and `python -m chessmill cluster`."""

import argparse
import importlib
import sys

from ._errors import Error, UsageError

# The module of each command, and the extra that it needs.
COMMANDS = {"train": ("._train", "torch"), "cluster": ("._cluster.command", "ray")}


def run(name: str, arguments: list[str]) -> None:
    module, extra = COMMANDS[name]
    try:
        command = importlib.import_module(module, "chessmill")
    except ModuleNotFoundError as error:
        raise Error(f"{name} needs {error.name}: install chessmill[{extra}]") from error
    command.main(arguments)


def main() -> int:
    parser = argparse.ArgumentParser("python -m chessmill")
    parser.add_argument(
        "command",
        choices=COMMANDS,
        help="train a network with PyTorch, or run a long job on a Ray cluster",
    )
    command = parser.parse_args(sys.argv[1:2]).command
    try:
        run(command, sys.argv[2:])
    except (Error, OSError) as error:
        print(f"chessmill: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        print("chessmill: interrupted", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
