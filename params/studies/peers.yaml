# For the optional stage: `make peers`.
seeds: 3
check_steps: 100
patience: 3
max_steps: 3000
neuralforecast:
  NHITS: {input_size: 24, batch_size: 1, windows_batch_size: 128, valid_batch_size: 12, dropout_prob_theta: 0.1, num_lr_decays: -1}
  TSMixerx: {input_size: 24, windows_batch_size: 32, inference_windows_batch_size: 128, dropout: 0.1, revin: false}
chronos: amazon/chronos-2
chronos_context: 336
chronos_every: 9
