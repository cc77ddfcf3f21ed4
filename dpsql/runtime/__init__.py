"""What any part may need from the process: signals, forks, progress, kernels and files."""
