"""Tables of any layout to one long table, with a row for each reading."""
