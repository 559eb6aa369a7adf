"""`predict` and `suggest`: from a user's query to distributions, tables and plots."""
