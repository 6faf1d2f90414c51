"""What every room needs: errors, settings, arrays, cores, seeds, signals and time."""
