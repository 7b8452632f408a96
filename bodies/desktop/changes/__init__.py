"""Every change to a file goes through here: it is planned, journalled, made, and can be undone."""
