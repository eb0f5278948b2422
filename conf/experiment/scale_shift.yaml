# @package _global_
defaults:
  - override /op: scale_shift
description: An operator project, tiled by its own function for each case
shapes:
  - {rows: 1, cols: 1}
  - {rows: 7, cols: 1001, shifted: false}
  - {rows: 512, cols: 1024, scale: -3}
