"""Points, triangles and rays, with no knowledge of faces."""
