"""What Mien draws in the viewport."""
