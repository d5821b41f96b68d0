"""The metric contract, the registry and resampling, and a file or folder for each metric."""
