# @package _global_
defaults:
  - override /op: w8a16_matmul
description: W8A16 matmul under the catlass rule, with m <= n and m > n
shapes:
  - {m: 256, n: 512, k: 1024}
  - {m: 512, n: 256, k: 1024}
  - {m: 128, n: 128, k: 128}
  - {m: 77, n: 45, k: 2051}
