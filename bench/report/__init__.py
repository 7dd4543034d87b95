"""Turns the benchmarks' JSON into tables and plots."""
