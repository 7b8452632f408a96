"""Reading the files of BrainCraft and Mindcraft bots."""
