"""A function for each generated region of the docs, which prints its Markdown."""
