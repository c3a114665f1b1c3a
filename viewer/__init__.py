"""Pictures, measurements, the window and the command line."""
