"""Long jobs: the runner, and the workers that do their shards here or on a Dask cluster."""
