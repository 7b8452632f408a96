"""The screen: pictures of it, windows and their controls, mouse, keyboard, clipboard and notices.

The libraries that reach it run in a process for each call (`__main__`). A frozen app blocks them
for ever, and only a process can be stopped then. The idle body also holds none of them.
"""
