network:
  window_hours: 24
  hidden: 8
  layers: 2
  dropout: 0.1
  learning_rate: 0.01
  batch_size: 64
  epoch_batches: 20
  averaging: 0.95
  max_epochs: 300
  patience: 8
allowance_days: [14, 30, 91, 182, 365]
ends_days_before_test: [0, 61, 153, 230]  # for `regional`: 31 December, 31 October, 31 July and 15 May 2015
validation_share: 0.2
augmented_copies: 4
filter_quantile: 0.8
fine_tuning_rate: 0.002
