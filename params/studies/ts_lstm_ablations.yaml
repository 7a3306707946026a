# Changes to models/ts_lstm.yaml. The last two are controls, known to the code by their names.
variants:
  K both: {k: both}
  K neither: {k: neither}
  K local: {k: local}
  K global: {k: global}
  literal cell: {cell: literal}
  eq. 1 as printed: {form: printed}
  terrain only: {vegetation: false}
  NDVI only: {terrain: false}
  no terrain or NDVI: {terrain: false, vegetation: false}
  shuffled wind: {}
  LSTM with all neighbours: {k: neither}
also_with_weather: [K both, K neither, K local, K global, shuffled wind]
