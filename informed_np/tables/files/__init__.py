"""A file, a folder or a frame to tables of cells."""
