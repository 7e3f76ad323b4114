"""Training an observer: a belief model that reads an agent's card from its play."""
