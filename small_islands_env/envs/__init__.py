"""PettingZoo and Gymnasium adapters. They hold no rule."""
