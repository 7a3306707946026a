# Every stage is papermill running one notebook; params/pipeline.yaml says for which experiments and models.
# `draws` marks the stages that train nothing: `make figures` reruns them, in that order.
vars:
  - params/pipeline.yaml

stages:
  data_preparation:
    foreach: ${run}
    do:
      cmd: pm25 run data_preparation ${item}
      deps:
        - notebooks/01_data_preparation.py
        - data
        - params/checksums
        - params/sites.csv
        - ${package}/data
        - ${package}/experiments.py
        - &network ${package}/network.py
        - &dataset ${package}/dataset.py
        - &page ${package}/page.py
        - &plots ${package}/plots
        - &text ${package}/text.py
      params:
        - params/experiments.yaml: ["${item}"]
      outs:
        - &data results/${item}/dataset.npz
        - results/${item}/fits/data_preparation
        - results/${item}/notebooks/data_preparation.ipynb
        - results/${item}/data_preparation: &git {cache: false}
        - results/pages/${item}-data_preparation.md: *git

  spatial_analysis:
    foreach: ${run}
    do:
      cmd: pm25 run spatial_analysis ${item}
      meta: {draws: 1}
      deps:
        - notebooks/02_spatial_analysis.py
        - *data
        - results/${item}/fits/data_preparation
        - ${package}/data/terrain.py
        - &geography ${package}/geography.py
        - &evaluation ${package}/evaluation
        - *page
        - *plots
      outs:
        - results/${item}/notebooks/spatial_analysis.ipynb
        - results/${item}/spatial_analysis: *git
        - results/pages/${item}-spatial_analysis.md: *git

  temporal_analysis:
    foreach: ${run}
    do:
      cmd: pm25 run temporal_analysis ${item}
      meta: {draws: 1}
      deps: [notebooks/03_temporal_analysis.py, *data, *evaluation, *page, *plots]
      params:
        - &air {params/air_quality.yaml: }
      outs:
        - results/${item}/notebooks/temporal_analysis.ipynb
        - results/${item}/temporal_analysis: *git
        - results/pages/${item}-temporal_analysis.md: *git

  model:
    matrix:
      model: ${models}
      experiment: ${run}
    cmd: pm25 run ${item.model} ${item.experiment}
    deps:
      - notebooks/10_${item.model}.py
      - results/${item.experiment}/dataset.npz
      - ${package}/models/${item.model}.py
      - &base ${package}/models/base.py
      - &training ${package}/training
      - &windows ${package}/windows.py
      - &tabular ${package}/tabular.py
      - &scores ${package}/evaluation/scores.py
      - &table ${package}/forecast_table.py
      - &saved ${package}/saved.py
      - *geography
      - *network
      - *dataset
    params:
      - params/models/${item.model}.yaml:
    outs:
      - results/${item.experiment}/forecasts/${item.model}.parquet
      - results/${item.experiment}/fits/${item.model}
      - results/${item.experiment}/notebooks/${item.model}.ipynb

  ensemble:
    foreach: ${run}
    do:
      cmd: pm25 run ensemble ${item}
      deps:
        - notebooks/20_ensemble.py
        - *data
        - results/${item}/forecasts/mass_balance.parquet
        - results/${item}/forecasts/lightgbm.parquet
        - results/${item}/forecasts/mlr.parquet
        - results/${item}/fits/mass_balance
        - results/${item}/fits/lightgbm
        - results/${item}/fits/mlr
        - &ensemble ${package}/models/ensemble.py
        - &ensembling ${package}/ensembling.py
        - &uncertainty ${package}/uncertainty.py
        - *scores
        - *table
        - *saved
      params:
        - params/models/ensemble.yaml:
        - params/air_quality.yaml: [threshold]
      outs:
        - results/${item}/forecasts/ensemble.parquet
        - results/${item}/fits/ensemble
        - &saved_ensemble results/${item}/models/ensemble.npz
        - results/${item}/notebooks/ensemble.ipynb

  scoring:
    foreach: ${run}
    do:
      cmd: pm25 run scoring ${item}
      deps:
        - notebooks/30_scoring.py
        - *data
        - results/${item}/forecasts
        - results/${item}/fits/ensemble
        - ${package}/air_quality.py
        - *evaluation
        - *table
        - *text
      params:
        - *air
        - params/pipeline.yaml: [models]
      outs:
        - &sums results/${item}/fits/scoring
        - results/${item}/notebooks/scoring.ipynb
        - results/${item}/scoring: *git
        - results/${item}/scores.csv: *git
      metrics:
        - results/${item}/metrics.json: *git
      plots:
        - results/${item}/rmse_by_lead.csv: {cache: false, x: lead_hours, y: ensemble, y_label: RMSE of the ensemble}

  comparison:
    foreach: ${run}
    do:
      cmd: pm25 run comparison ${item}
      meta: {draws: 1}
      deps: [notebooks/31_comparison.py, &score_table "results/${item}/scores.csv", &scoring "results/${item}/scoring", *page, *plots]
      outs:
        - results/${item}/notebooks/comparison.ipynb
        - results/pages/${item}-comparison.md: *git
      plots:
        - results/${item}/comparison: *git

  verification:
    foreach: ${run}
    do:
      cmd: pm25 run verification ${item}
      meta: {draws: 1}
      deps: [notebooks/32_verification.py, *scoring, *page, *plots]
      params: [*air]
      outs:
        - results/${item}/notebooks/verification.ipynb
        - results/${item}/verification: *git
        - results/pages/${item}-verification.md: *git

  forecast:
    foreach: ${run}
    do:
      cmd: pm25 run forecast ${item}
      deps: [notebooks/95_forecast.py, *data, *saved_ensemble, "${package}/forecasting.py", *plots]
      params: [*air]
      outs:
        - results/${item}/notebooks/forecast.ipynb
        - results/${item}/latest

  ts_lstm_sweeps:
    foreach: ${studies.ts_lstm}
    do:
      cmd: pm25 run ts_lstm_sweeps ${item}
      deps: [notebooks/40_ts_lstm_sweeps.py, "${package}/studies/ts_lstm_sweeps.py", &ts_lstm "${package}/models/ts_lstm.py",
             *data, *base, *training, *windows, *scores, *geography, *network, *dataset]
      params:
        - params/studies/ts_lstm_sweeps.yaml:
        - &ts_params {params/models/ts_lstm.yaml: }
      outs:
        - results/${item}/fits/ts_lstm_sweeps
        - results/${item}/notebooks/ts_lstm_sweeps.ipynb
        - results/${item}/ts_lstm_sweeps: *git

  ts_lstm_ablations:
    foreach: ${studies.ts_lstm}
    do:
      cmd: pm25 run ts_lstm_ablations ${item}
      deps: [notebooks/41_ts_lstm_ablations.py, &ablations "${package}/studies/ts_lstm_ablations.py", *ts_lstm,
             *data, *base, *training, *windows, *scores, *geography, *network, *dataset]
      params:
        - params/studies/ts_lstm_ablations.yaml:
        - *ts_params
      outs:
        - results/${item}/fits/ts_lstm_ablations
        - results/${item}/notebooks/ts_lstm_ablations.ipynb
        - results/${item}/ts_lstm_ablations: *git

  transport_control:
    foreach: ${studies.transport_control}
    do:
      cmd: pm25 run transport_control ${item}
      deps: [notebooks/42_transport_control.py, "${package}/studies/transport_control.py", *ablations, *ts_lstm,
             &simulate "${package}/data/simulate.py", "${package}/data/terrain.py", &bootstrap "${package}/evaluation/bootstrap.py",
             *base, *training, *windows, *scores, *geography, *network, *dataset]
      params:
        - params/studies/transport_control.yaml:
        - params/experiments.yaml: ["${item}"]
        - *ts_params
      outs:
        - results/${item}/notebooks/transport_control.ipynb
        - results/${item}/transport_control: *git
        - results/pages/${item}-transport_control.md: *git

  learning_rules:
    foreach: ${studies.ts_lstm}
    do:
      cmd: pm25 run learning_rules ${item}
      deps: [notebooks/43_learning_rules.py, "${package}/studies/learning_rules.py", *ts_lstm,
             *data, *base, *training, *windows, *scores, *geography, *network, *dataset]
      params:
        - params/studies/learning_rules.yaml:
        - *ts_params
      outs:
        - results/${item}/fits/learning_rules
        - results/${item}/notebooks/learning_rules.ipynb
        - results/${item}/learning_rules: *git

  ts_lstm_results:
    foreach: ${studies.ts_lstm}
    do:
      cmd: pm25 run ts_lstm_results ${item}
      meta: {draws: 1}
      deps: [notebooks/44_ts_lstm_results.py, "results/${item}/fits/ts_lstm_sweeps", "results/${item}/fits/ts_lstm_ablations",
             "results/${item}/fits/learning_rules", "results/${item}/forecasts/ts_lstm.parquet", *sums, *data,
             *evaluation, *page, *plots]
      outs:
        - results/${item}/notebooks/ts_lstm_results.ipynb
        - results/${item}/ts_lstm_results: *git
        - results/pages/${item}-ts_lstm_results.md: *git

  pme_gan_paper:
    foreach: ${studies.pme_gan}
    do:
      cmd: pm25 run pme_gan_paper ${item}
      deps: [notebooks/50_pme_gan_paper.py, &paper "${package}/studies/pme_gan_paper.py", &pme_gan "${package}/models/pme_gan.py",
             &lstm "${package}/models/lstm.py", "${package}/models/gru.py", "${package}/models/cnn_lstm.py",
             "${package}/models/cnn_gru.py", &persistence "${package}/models/persistence.py",
             *data, *base, *training, *windows, *network, *dataset]
      params:
        - params/studies/pme_gan_paper.yaml: [network, adversarial_weights]
      outs:
        - results/${item}/fits/pme_gan_paper
        - results/${item}/notebooks/pme_gan_paper.ipynb
        - results/${item}/pme_gan_paper: *git

  small_samples:
    foreach: ${studies.pme_gan}
    do:
      cmd: pm25 run small_samples ${item}
      deps: [notebooks/51_small_samples.py, "${package}/studies/small_samples.py", *paper, *pme_gan, *persistence,
             &mlr "${package}/models/mlr.py", *simulate, *data, *base, *training, *windows, *tabular, *scores, *network, *dataset]
      params:
        - params/studies/small_samples.yaml:
      outs:
        - results/${item}/fits/small_samples
        - results/${item}/notebooks/small_samples.ipynb
        - results/${item}/small_samples: *git

  pme_gan_results:
    foreach: ${studies.pme_gan}
    do:
      cmd: pm25 run pme_gan_results ${item}
      meta: {draws: 1}
      deps: [notebooks/52_pme_gan_results.py, "results/${item}/fits/pme_gan_paper", "results/${item}/fits/small_samples",
             "results/${item}/small_samples", *paper, *data, *evaluation, *page, *plots]
      params:
        - params/studies/pme_gan_paper.yaml: [site]
      outs:
        - results/${item}/notebooks/pme_gan_results.ipynb
        - results/${item}/pme_gan_results: *git
        - results/pages/${item}-pme_gan_results.md: *git

  rolling_origin:
    foreach: ${studies.robustness}
    do:
      cmd: pm25 run rolling_origin ${item}
      deps: [notebooks/60_rolling_origin.py, "${package}/studies/rolling_origin.py", &mass_balance "${package}/models/mass_balance.py",
             &lightgbm "${package}/models/lightgbm.py", *mlr, *lstm, *ts_lstm, *persistence, *ensemble, *ensembling, *bootstrap,
             *data, *base, *training, *windows, *tabular, *scores, *geography, *network, *dataset]
      params:
        - params/studies/rolling_origin.yaml:
        - params/models/ensemble.yaml:
        - params/models/mass_balance.yaml:
        - &lightgbm_params {params/models/lightgbm.yaml: }
        - &mlr_params {params/models/mlr.yaml: }
        - params/models/lstm.yaml:
        - *ts_params
      outs:
        - results/${item}/notebooks/rolling_origin.ipynb
        - results/${item}/rolling_origin: *git

  weather_error:
    foreach: ${studies.robustness}
    do:
      cmd: pm25 run weather_error ${item}
      deps: [notebooks/61_weather_error.py, "${package}/studies/weather_error.py", *saved_ensemble, *data, *simulate, *scores,
             *ensemble, *mass_balance, *lightgbm, *mlr]
      params:
        - params/studies/weather_error.yaml:
      outs:
        - results/${item}/notebooks/weather_error.ipynb
        - results/${item}/weather_error: *git

  robustness:
    foreach: ${studies.robustness}
    do:
      cmd: pm25 run robustness ${item}
      meta: {draws: 1}
      deps: [notebooks/62_robustness.py, "results/${item}/rolling_origin", "results/${item}/weather_error", *score_table, *page, *plots]
      outs:
        - results/${item}/notebooks/robustness.ipynb
        - results/${item}/robustness: *git
        - results/pages/${item}-robustness.md: *git

  shortcuts:
    foreach: ${studies.shortcuts}
    do:
      cmd: pm25 run shortcuts ${item}
      deps: [notebooks/70_shortcuts.py, "${package}/models/wavelet_arima.py", *mlr, *lightgbm,
             *data, *base, *windows, *tabular, *geography, *network, *dataset]
      params: [*mlr_params, *lightgbm_params]
      outs:
        - results/${item}/fits/shortcuts
        - results/${item}/notebooks/shortcuts.ipynb
        - results/${item}/shortcuts: *git

  shortcuts_results:
    foreach: ${studies.shortcuts}
    do:
      cmd: pm25 run shortcuts_results ${item}
      meta: {draws: 1}
      deps: [notebooks/71_shortcuts_results.py, "results/${item}/fits/shortcuts", "results/${item}/shortcuts", *page, *plots]
      outs:
        - results/${item}/notebooks/shortcuts_results.ipynb
        - results/${item}/shortcuts_results: *git
        - results/pages/${item}-shortcuts_results.md: *git

  # A stage cannot list a folder for each experiment, so these two depend on the pages, which show every result.
  claims:
    cmd: pm25 run claims
    deps: [notebooks/80_claims.py, results/pages, "${package}/studies/claims", *evaluation]
    params:
      - &plan {params/pipeline.yaml: [run, studies]}
    outs:
      - results/notebooks/claims.ipynb
      - results/claims.csv: *git

  report:
    cmd: pm25 run report
    meta: {draws: 2}
    deps: [notebooks/90_report.py, results/pages, results/claims.csv, "${package}/report.py", *plots, *text]
    params: [*plan]
    outs:
      - results/notebooks/report.ipynb
      - results/README.md: *git
      - results/headline.png: *git
