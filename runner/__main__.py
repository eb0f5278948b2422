import gc
import os
import signal
import sys

from runner.cli.main import main

# The default of 700 has the collector walk pandas and Hydra again and again while they are imported.
_ALLOCATIONS_PER_COLLECTION = 100_000

if __name__ == "__main__":
    for number in (signal.SIGINT, signal.SIGTERM):  # a shell starts a background job with SIGINT ignored
        signal.signal(number, signal.default_int_handler)
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # Arrow's own pool holds twice as much
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # spares a look at every installed package
    code = main(sys.argv[1:])
    gc.freeze()  # spares the exit a last walk
    sys.exit(code)
