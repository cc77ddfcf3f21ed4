"""Confidence limits for the real graph's figures, from a release's noisy readings.

Under edge-DP they follow from the noise alone, so they hold whatever the graph is and however it
was modelled. `hidden.py` says what is left of that under node-DP.
"""
