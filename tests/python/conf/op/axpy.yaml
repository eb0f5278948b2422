arrays: torch
dtypes: [fp16]
params: {n: 100, a: 0.5}
inputs:
  x: {shape: [n]}
  y: {shape: [n]}
outputs:
  out: {shape: [n]}
golden: launches.py:returning
impls:
  returning: {python: "launches.py:returning"}
  writing: {python: "launches.py:writing"}
  by_position: {python: "torch:add", args: [x_times_a, y], tensors: {x_times_a: {shape: [n], init: "launches.py:scaled"}}}
  reshaping: {python: "launches.py:reshaping"}
  in_numpy: {python: "in_numpy.py:axpy", arrays: numpy}
  wrong: {python: "launches.py:wrong"}
  short: {python: "launches.py:short"}
  modifying: {python: "launches.py:modifying"}
  overrunning: {python: "in_numpy.py:overrunning", arrays: numpy}
  accumulating: {python: "launches.py:accumulating"}
  remembering: {python: "launches.py:remembering"}
  tiring: {python: "launches.py:tiring"}
  raising: {python: "launches.py:raising"}
  widened: {python: "launches.py:widened"}
  forgetful: {python: "launches.py:forgetful"}
  slow_start: {python: "launches.py:slow_start"}
  compiled: {python: "compiled.py:axpy"}
