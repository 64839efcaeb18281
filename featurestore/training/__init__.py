"""Training sets: materializing, versions and exports."""
