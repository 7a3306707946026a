wavelet: db2
levels: 2
ar: 24
differences: 0
ma: 1
candidates:
  - {wavelet: haar, levels: 3}
  - {ar: 3}
  - {differences: 1}
