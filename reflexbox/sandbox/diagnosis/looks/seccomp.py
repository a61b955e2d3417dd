"""The kernel's filter for changed code, which writes no file, opens no socket, and starts or ends no program."""

import errno
import os
import platform
import struct
from functools import cache

REFUSED = {
    "x86_64": {
        "socket": 41,
        "execve": 59,
        "execveat": 322,
        "kill": 62,
        "truncate": 76,
        "creat": 85,
        "openat2": 437,
        "rename": 82,
        "mkdir": 83,
        "rmdir": 84,
        "link": 86,
        "unlink": 87,
        "symlink": 88,
        "chmod": 90,
        "mknod": 133,
        "mkdirat": 258,
        "mknodat": 259,
        "unlinkat": 263,
        "renameat": 264,
        "linkat": 265,
        "symlinkat": 266,
        "fchmod": 91,
        "fchmodat": 268,
        "fchmodat2": 452,
        "renameat2": 316,
        "setsid": 112,
        "setpgid": 109,
    },
    "aarch64": {
        "socket": 198,
        "execve": 221,
        "execveat": 281,
        "kill": 129,
        "truncate": 45,
        "openat2": 437,
        "mkdirat": 34,
        "mknodat": 33,
        "unlinkat": 35,
        "renameat": 38,
        "linkat": 37,
        "symlinkat": 36,
        "fchmod": 52,
        "fchmodat": 53,
        "fchmodat2": 452,
        "renameat2": 276,
        "setsid": 157,
        "setpgid": 154,
    },
}
OPENING = {"x86_64": {2: 1, 257: 2}, "aarch64": {56: 2}}
"""The numbers of `open` and `openat`, each with the place of its flags among its arguments."""
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
LOAD, IF_EQUAL, IF_ANY, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, REFUSE = (RETURN, 0, 0, 0x7FFF0000), (RETURN, 0, 0, 0x50000 | errno.EPERM)


@cache
def program() -> bytes:
    """Empty where there is none. Each step has how many to skip if its test holds, and if not."""
    if platform.system() != "Linux" or (machine := platform.machine()) not in REFUSED:
        return b""
    steps = [(LOAD, 0, 0, 0)]
    for number in REFUSED[machine].values():
        steps += [(IF_EQUAL, 0, 1, number), REFUSE]
    for number, flags in OPENING[machine].items():
        steps += [(IF_EQUAL, 0, 4, number), (LOAD, 0, 0, 16 + 8 * flags), (IF_ANY, 0, 1, WRITING), REFUSE, ALLOW]
    return b"".join(struct.pack("HBBI", *each) for each in [*steps, ALLOW])
