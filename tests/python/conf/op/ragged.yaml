# The sum of each sequence of a ragged batch.
params: {batch: 5, longest: 40}
derive: ragged.py:lengths
let: {limit: 2 * longest, tokens: sum(lens)}
requires: batch > 0
inputs:
  x: {shape: [tokens]}
  offsets: {shape: [batch + 1], dtype: int32, value: starts}
  keep: {shape: [tokens], dtype: bool}
outputs:
  out: {shape: [len(lens)]}
golden: ragged.py:golden
impls:
  from_offsets: {python: "ragged.py:from_offsets", arrays: numpy}
  from_lens: {python: "ragged.py:from_lens", arrays: numpy}
  planned:
    python: ragged.py:planned
    arrays: numpy
    setup: ragged.py:plan
    tensors:
      kept: {shape: [count], dtype: int64, value: places}
      gathered: {shape: [count]}
