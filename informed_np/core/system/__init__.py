"""What touches the machine: devices, files, image files and the terminal."""
