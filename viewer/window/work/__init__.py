"""Work done off the window's thread: loading, cooking, comparing and watching files."""
