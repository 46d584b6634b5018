"""From the corpora as they are published to the folder that the suites read."""
