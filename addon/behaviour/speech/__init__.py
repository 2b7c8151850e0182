"""From text or sound to phones, and from phones to a moving mouth."""
