# Assumed standard deviations of a weather forecast's error, in the variables' own units; for rain, of a log factor.
# Humidity's is used only where there is no dew point.
error_at_24_hours: {temperature: 2.0, dew_point: 2.5, humidity: 10, pressure: 1.0, wind_u: 1.2, wind_v: 1.2, rain: 1.0}
multiples: [0.5, 1.0, 2.0]
memory_hours: 12
shared: 0.8
passes: 8
