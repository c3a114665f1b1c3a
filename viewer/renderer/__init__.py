"""The one renderer behind the window, pictures and measurements."""
