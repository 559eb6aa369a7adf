"""From users' columns and units to arrays and back: fitting, the fitted model and its folder."""
