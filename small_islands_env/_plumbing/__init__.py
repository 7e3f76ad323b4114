"""Private helpers that our packages share: checks on input, files, extras and the progress bar."""
