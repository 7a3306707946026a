"""Prints the tables of docs/performance.md. Run it after `make study`, on an idle machine.

Arguments pick parts: steps, epochs, scaling, commands, stages; and networks, which is run only when it is named.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module


def part(name):
    return import_module(name).measure()


if __name__ == "__main__":
    for name in sys.argv[1:] or ("steps", "epochs", "scaling", "commands", "stages"):
        with ProcessPoolExecutor(1) as worker:  # a new process for each part, so that none warms up another
            print(f"\n{worker.submit(part, name).result().to_markdown(index=False, floatfmt='.2f')}\n", flush=True)
