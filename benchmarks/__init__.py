"""Speed, memory and error rates, with the peers measured in the same run."""
