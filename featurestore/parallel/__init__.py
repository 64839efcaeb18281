"""Running work on all cores, or on a Dask cluster."""
