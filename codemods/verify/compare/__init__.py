"""From the probes' records to verdicts."""
