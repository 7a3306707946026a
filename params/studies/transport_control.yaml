days: 730  # long enough for some twenty test weeks
