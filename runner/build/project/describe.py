"""Has a tiling library write down its operators. That runs the user's code, so this is a script."""

import ctypes
import os
import sys


def _main(library: str, output: str) -> int | str:
    libc = ctypes.CDLL(None)
    libc.dlopen.restype, libc.dlerror.restype = ctypes.c_void_p, ctypes.c_char_p
    # CDLL would resolve every function at once, and a project with a build.sh may call any of CANN's.
    handle = libc.dlopen(os.fsencode(library), os.RTLD_LAZY)
    if not handle:
        return f"error: {os.fsdecode(libc.dlerror())}"
    return int(ctypes.CDLL(library, handle=handle).ascendcDescribe(os.fsencode(output)))


if __name__ == "__main__":
    sys.exit(_main(*sys.argv[1:]))
