"""The cases of benchmark_speed.py. They import torch only in the processes that use it."""
