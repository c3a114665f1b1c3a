"""Making a port's choices in the window.

edits    each choice, as a function from Port to Port     menus    the Port menu and the picture's
chooser  from what is on show to an edit; saving          dialogs  the cook's options; saving first
"""
