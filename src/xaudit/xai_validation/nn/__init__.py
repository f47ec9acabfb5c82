"""What explainers need of torch. They import it at first use, so that listing them does not."""
