"""`python -m chessmill train`: `chessmill train` in PyTorch."""
