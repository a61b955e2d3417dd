"""The agent. It holds the model key, and reaches everything else over the API with a token for one run."""
