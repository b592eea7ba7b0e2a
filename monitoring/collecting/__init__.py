"""From a source to stored results: polls, samples, imports and findings."""
