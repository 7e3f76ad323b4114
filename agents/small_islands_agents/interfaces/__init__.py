"""The ways to write an agent: batched, one seat at a time, on a view, in text, or in OpenSpiel."""
