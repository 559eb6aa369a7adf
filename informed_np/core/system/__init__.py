"""Access to the machine: devices, files and the terminal."""
