def golden():
    return [1.0]
