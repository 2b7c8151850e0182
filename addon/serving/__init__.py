"""A talking head as a service: requests come in over HTTP, and video and channels go out."""
