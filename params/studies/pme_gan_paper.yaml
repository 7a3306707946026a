network:
  seeds: 3
  window_hours: 24
  hidden: 8
  layers: 2
  dropout: 0.1
  learning_rate: 0.004
  batch_size: 64
  epoch_batches: null  # an epoch is one pass over the data
  averaging: 0.0       # the paper does not average weights
  max_epochs: 2000
  patience: 15         # null trains for all 2,000 epochs, as the paper does
adversarial_weights: [0.0, 0.02, 0.1, 0.25, 0.5]
site: Baoding
