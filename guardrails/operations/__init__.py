"""Running the product: health, metrics, logs, backups and keys."""
