"""The operating system's side of the window: input, file dialogs and sound."""
