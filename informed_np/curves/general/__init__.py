"""The general model, which needs no training: its columns are declared from the query itself."""
