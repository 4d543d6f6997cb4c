"""From the user's files to a model, and from the model to a folder."""
