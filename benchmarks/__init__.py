"""Timings and scores beside the peers. Run each as `python -m benchmarks.<name>`."""
