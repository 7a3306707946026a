standard: HJ 633-2012  # or HJ 633-2026, US EPA 2024, WHO 2021
threshold: 150         # µg/m³: what counts as an exceedance, for warnings and their probability
