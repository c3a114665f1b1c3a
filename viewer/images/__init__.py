"""Pictures without a window: drawing, labelling and saving them, and screenshot tests."""
