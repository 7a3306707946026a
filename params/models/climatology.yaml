prior_days: 30
candidates:
  - {prior_days: 5}
  - {prior_days: 100}
  - {prior_days: 300}
