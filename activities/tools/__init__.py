"""Which tools there are, and running a call of one."""
