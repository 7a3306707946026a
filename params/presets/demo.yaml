# What `pm25 init` changes, after quick.yaml, when it is given no files.
pipeline:
  run: [simulated]
  studies: {ts_lstm: [simulated], transport_control: [simulated], pme_gan: [simulated], robustness: [simulated], shortcuts: [simulated]}
air_quality: {threshold: 75}
