"""Takes polite turns on hosts and stores what they answer."""
