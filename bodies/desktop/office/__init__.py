"""Writing and changing workbooks and Word files. Each module is loaded when it is first needed."""
