"""Builds and checks the Lambda artifacts. Run by deploy.mk and layers/Makefile."""
