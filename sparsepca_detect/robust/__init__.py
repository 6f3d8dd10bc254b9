"""The steps that leave of a table only what the robust null speaks of."""
