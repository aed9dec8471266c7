"""Fits the model of `Pace`, and measures it on sources that were left out."""
