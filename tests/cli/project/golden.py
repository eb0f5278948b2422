def scale(x):
    return 2 * x * (1 + 1e-8)
