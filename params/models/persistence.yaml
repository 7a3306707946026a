seeds: 1
