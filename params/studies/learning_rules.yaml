hidden: 4
window_hours: 12
learning_rates: [0.1, 0.25]
max_epochs: 200
patience: 6
