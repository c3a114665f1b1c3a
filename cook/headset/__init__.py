"""From a cook to the headset and back, over adb, without ever losing the headset's own home.

adb, packages, shell    talking to the headset      device, backups, identity   its state
install, restore        a plan, then the change     swap                        the one removal
log, symptoms, report   what became of a home       cooking                     the APK to send
"""
