"""Plans the lids, eyeballs and mouth that a head lacks. Lengths are millimetres in face space."""
