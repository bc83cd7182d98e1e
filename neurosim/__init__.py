"""A step-by-step simulator of visual attention."""
