"""What the commands do, written once for a laptop and a stack."""
