"""Proportions with their 95% Wilson intervals."""

from scipy.stats import binomtest


def interval(hits, trials):
    """Give the interval's two ends."""
    return binomtest(int(hits), trials).proportion_ci(method="wilson")


def proportion(outcomes):
    """Give the number of trials, the share that are true, and its interval."""
    outcomes = list(outcomes)
    hits = int(sum(outcomes))
    low, high = interval(hits, len(outcomes))
    return {"trials": len(outcomes), "share": hits / len(outcomes), "low": low, "high": high}


def percentages(table):
    """Write each row's share and interval as text."""
    return table.apply(lambda row: f"{row.share:.1%} ({row.low:.1%}–{row.high:.1%})", axis=1)
