"""The one list of the files that a run reads. The manifest, the cache, Dask and `verify` use it."""
