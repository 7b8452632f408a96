"""Starting the brain or a body at login, through the system's own service manager."""
