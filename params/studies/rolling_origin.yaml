days_back: [366, 731]
models: [lstm, ts_lstm]
informations: [past, weather]
