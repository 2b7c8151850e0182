"""Fits what Mien hears in a voice: its phones and its feeling."""
