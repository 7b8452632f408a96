"""`vagus desktop`: the web app in a window of its own, and a tray icon. It needs the extra."""
