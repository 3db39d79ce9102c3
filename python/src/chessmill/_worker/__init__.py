"""The PyTorch back end of `chessmill train`: a process that only takes optimiser steps.

The program starts it, and does everything else. The Go package train/internal/pytorch defines
the messages.
"""
