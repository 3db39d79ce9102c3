"""`python -m chessmill cluster`: Ray runs the tasks of `chessmill stage`."""

import os

# gRPC reads this when Ray is imported, and otherwise logs on the terminal as connections close.
os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
