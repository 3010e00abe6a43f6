"""What users write: settings, host files and schemas, as checked plain data."""
