timing: {timer: wall, cache: hot, warmup: 1, repeat: 3}
