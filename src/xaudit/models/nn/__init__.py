"""Networks: running, tracing and training them."""
