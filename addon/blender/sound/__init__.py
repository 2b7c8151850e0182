"""Sound in the sequencer: decoding it, adding strips, and mixing them down."""
