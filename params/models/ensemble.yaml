members: [mass_balance, lightgbm, mlr]
shrinkage: 0.03
calibration_days: 45
