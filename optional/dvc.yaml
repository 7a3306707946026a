# Stages that plain `dvc repro` leaves alone: `make peers` and `make full-pme-gan` run them.
stages:
  peers:
    wdir: ..
    cmd: pm25 run peers beijing
    deps: [notebooks/63_peers.py, results/beijing/dataset.npz, src/pm25/studies/peers.py, src/pm25/training,
           src/pm25/windows.py, src/pm25/models/base.py, src/pm25/models/mass_balance.py, src/pm25/models/lightgbm.py]
    params:
      - params/studies/peers.yaml:
      - params/models/mass_balance.yaml:
      - params/models/lightgbm.yaml:
    outs:
      - results/beijing/fits/peers
      - results/beijing/notebooks/peers.ipynb
      - results/beijing/peers: {cache: false}

  peers_results:
    wdir: ..
    cmd: pm25 run peers_results beijing
    meta: {draws: 1}
    deps: [notebooks/64_peers_results.py, results/beijing/fits/peers, results/beijing/peers,
           results/beijing/forecasts/ensemble.parquet, results/beijing/forecasts/persistence.parquet,
           src/pm25/evaluation, src/pm25/page.py, src/pm25/plots]
    outs:
      - results/beijing/notebooks/peers_results.ipynb
      - results/beijing/peers_results: {cache: false}

  pme_gan_full:
    wdir: ..
    cmd: pm25 run pme_gan_full regional
    deps: [notebooks/53_pme_gan_full.py, results/regional/dataset.npz, results/regional/fits/pme_gan_paper,
           src/pm25/studies/pme_gan_paper.py, src/pm25/models/pme_gan.py, src/pm25/training, src/pm25/windows.py]
    params:
      - params/studies/pme_gan_paper.yaml:
    outs:
      - results/regional/notebooks/pme_gan_full.ipynb
      - results/regional/pme_gan_full: {cache: false}
