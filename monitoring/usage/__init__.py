"""Usage over time, as pure values: rollups, histories and forecasts."""
