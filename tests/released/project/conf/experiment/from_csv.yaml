# @package _global_
defaults:
  - launchers
impls: [prototype, tiled]
shapes: shapes.csv
grid: {tile: [32, 64]}
params: {factor: "${seed}"}
check: {golden: "impl:prototype", slack_bytes: 32}
