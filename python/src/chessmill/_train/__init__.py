"""`python -m chessmill train`: the PyTorch twin of `chessmill train`."""
