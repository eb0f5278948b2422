# Every way in which a tensor may reach a Python impl.
arrays: torch
dtypes: [bf16]
params: {rows: 3, with_bias: false}
inputs:
  base: {shape: [4, rows]}
  x: {of: base, shape: [rows, 3], strides: [1, rows], offset: rows}
  parts: {shape: [rows, i + 1], count: 2}
  bias: {shape: [3], when: with_bias}
  packed: {shape: [rows, 2], dtype: int4, range: [0, 7]}
  total: {shape: [rows, 3]}
outputs:
  sums: {of: total}
  doubled: {shape: [rows, i + 1], count: 2}
  low: {shape: [rows], dtype: uint8}
golden: launches.py:layouts_golden
impls:
  in_place: {python: "launches.py:layouts"}
  by_name: {python: "launches.py:layouts_by_name"}
