"""The models that find a face and its points in a picture."""
