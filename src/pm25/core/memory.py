"""How much memory there is. It limits the files that are read, and the fits that run at once."""

import os
from contextlib import suppress
from pathlib import Path


def memory_bytes() -> int:
    """The memory of this machine, container or process, whichever is least."""
    memory = [2**50]
    with suppress(ImportError):  # Windows tells none of these
        import resource

        memory.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
        memory += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with suppress(OSError, ValueError):
        memory.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return min(size for size in memory if size > 0)
