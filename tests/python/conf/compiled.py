import torch


def _static_only(graph, examples):
    assert all(isinstance(each, torch.Tensor) for each in examples), "compiled for dynamic shapes"
    return graph.forward


@torch.compile(backend=_static_only)
def axpy(x, y, a):
    return a * x + y
