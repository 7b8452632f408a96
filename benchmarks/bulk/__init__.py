"""One job on many notes, done in one transcript, by a script and by workers."""
