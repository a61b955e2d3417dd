from collections import defaultdict
from statistics import fmean

from ratings import curve_for


def daily_volumes(readings):
    flows = defaultdict(list)
    for reading in readings:
        flows[reading.gauge].append(curve_for(reading.gauge).flow(reading.stage))
    return {gauge: fmean(values) * 86400 for gauge, values in flows.items()}


def abstraction_limits(volumes, share=0.1, ceiling=250_000):
    return {gauge: min(volume * share, ceiling) for gauge, volume in volumes.items()}
