"""Noise, budget, ledger, and the one door to raw data."""
