# Where fits run. No stage depends on this file, so changing it reruns nothing.
workers: null    # local processes; null is one more than there are cores, up to 16 and as memory allows
scheduler: null  # a Dask scheduler, such as tcp://127.0.0.1:8786, to use in their place
device: auto     # auto takes a CUDA GPU when there is one; cpu never does
