# For the optional stages: `make pretrained`.
episodes: 6000
rows_per_episode: 400
# How often each network is drawn. Variety counts for more than size, so these are far more even than the data.
shares: {china: 24, netherlands: 16, monterrey: 9, london: 9, mexico_city: 9, lima: 7, pittsburgh: 6, dhaka: 4,
         ulaanbaatar: 3, chengdu: 3.5, guangzhou: 3, shanghai: 3.5, shenyang: 3}
# The networks that are left out together. `china` holds the four cities, so they share its fold.
folds:
  - [netherlands, mexico_city, dhaka]
  - [london, monterrey, lima, ulaanbaatar]
  - [china, chengdu, guangzhou, shanghai, shenyang, pittsburgh]
recipe: {width: 128, inner: 256, blocks: 2, steps: 4500, batch: 512, learning_rate: 0.004, weight_decay: 1.0,
         squared_error_weight: 0.15}
candidates:
  - {width: 96, inner: 192, steps: 2000}
  - {blocks: 0, steps: 1000}
