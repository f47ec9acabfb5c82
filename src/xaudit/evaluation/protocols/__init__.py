"""Which cases train and which test, and a model put through that."""
