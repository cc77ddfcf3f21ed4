"""Which step is running. The command line shows it on a terminal; programs can log it."""

import logging

logger = logging.getLogger("dpsql")


def announce(step: str) -> None:
    """`step` must hold no figure from raw data."""
    logger.info(step)
