"""The window. `launch` opens it, `app` is its loop, and `controls` acts on the table in `keys`.

state/     what is shown and how, without OpenGL      work/      threads and the worker process
drawing/   the scenes on the GPU                      system/    input, dialogs and sound
panels/    the interface over the picture             toolkit/   what the panels are built from
"""
