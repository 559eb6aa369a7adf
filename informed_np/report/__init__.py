"""Result tables to figures and HTML. Nothing here computes a score."""
