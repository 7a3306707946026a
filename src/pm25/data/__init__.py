"""From raw files to observations: downloads, readers and the simulator."""
