"""What every protocol shares: middleware, limits, API keys, parameters and errors."""
