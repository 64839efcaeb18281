"""What a set or a model was made from, whether it is stale, and its versions."""
