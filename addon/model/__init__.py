"""The data that every other layer shares: channels, poses, clips, timelines and personas."""
