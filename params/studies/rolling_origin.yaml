days_back: [366, 731]
models: [lstm, ts_lstm]
informations: [past]  # add `weather` for twice the time
