"""The pages of placement plans and partitions."""
