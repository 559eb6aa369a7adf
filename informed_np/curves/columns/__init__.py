"""What each of the user's columns is, and its map to the arrays that models work on."""
