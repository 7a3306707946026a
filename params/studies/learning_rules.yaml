hidden: 4
window_hours: 12
learning_rates: [0.03, 0.15]
max_epochs: 80
patience: 6
