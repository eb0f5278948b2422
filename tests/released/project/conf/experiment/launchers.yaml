defaults:
  - override /op: scale
shapes:
  - {n: 10}
  - {n: 130, biased: true}
  - {n: 0}
baseline: prototype
tag: released
