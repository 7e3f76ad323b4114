"""Random component sets, to train on and to test transfer with."""
