"""Pages as markdown: conversion, main-content detection, metadata and chunks."""
