"""The notation for models: `diff(12) | arima(0,0,1)`."""
