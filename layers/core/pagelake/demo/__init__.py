"""An example shop on loopback, with the configuration that reads it."""
