"""What is still to do: jobs, URLs, host leases and open work."""
