# @package _global_
defaults:
  - override /op: swiglu_quant
description: SwiGLU with int8 quantisation, judged by a check function, beside eager PyTorch
baseline: torch
shapes:
  - {rows: 1, hidden: 1}
  - {rows: 7, hidden: 1001}
  - {rows: 64, hidden: 2048, name: expert}
  - {rows: 48, hidden: 11008, name: dense}
