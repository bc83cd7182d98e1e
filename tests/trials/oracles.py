"""One search trial, written out from docs/participant.md in plain Python."""

import math
from statistics import NormalDist

WORD = 2**64
STRIDE = 0x9E3779B97F4A7C15


def mix(z):
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB % WORD
    return z ^ z >> 31


def splitmix(state):
    while True:
        state = (state + STRIDE) % WORD
        yield mix(state)


def uniforms(seed, purpose, unit):
    state = mix((next(splitmix(seed)) + mix(unit + ((1 + purpose) << 32))) % WORD)
    return (((bits >> 12) + 0.5) / 2**52 for bits in splitmix(state))


def normals(*stream):
    return map(NormalDist().inv_cdf, uniforms(*stream))


def decay(drive, who, noise):
    """Give the winners and the steps, under Teh's eqs. 3.1–3.3."""
    activity, theta, steps = drive, who.theta * max(drive), 0
    while True:
        steps += 1
        drawn = [a + who.wta_noise * next(own) for a, own in zip(activity, noise, strict=True)]
        noisy = [max(new, 1e-300) if old else 0 for new, old in zip(drawn, activity, strict=True)]
        activity = [max(a - sum(b - a for b in noisy if b - a > theta), 0) for a in noisy]
        left = [a for a in activity if a]
        if max(left) - min(left) <= theta:
            return [i for i, a in enumerate(activity) if a], steps


def direct_max(drive, who, noise):
    noisy = [a + who.wta_noise * next(own) for a, own in zip(drive, noise, strict=True)]
    return [noisy.index(max(noisy))], 1


def search_trial(who, display, seed, select):
    """Give the response and its time."""
    contrast, hue, form, energy = (
        getattr(display, name)[0, 0].tolist()
        for name in ("contrast", "hue_gap", "form_gap", "energy")
    )
    count, lead = len(contrast), display.lead[0, 0, :, 0].tolist()
    priority = [
        c / (c + 0.02) * max(1 - who.colour_guidance * h - who.form_guidance * f, 0)
        for c, h, f in zip(contrast, hue, form, strict=True)
    ]
    selection = [normals(seed, 0, unit) for unit in range(count + 1)]
    sampling = [normals(seed, 1, unit) for unit in range(count)]
    luck = uniforms(seed, 2, 0)
    alertness, _, lapse = (-math.log2(next(luck))) ** who.variability, next(luck), next(luck)
    step, found = 0, False
    while not found:
        step += 1
        give_up = who.give_up + who.impatience * step * who.ms_per_step / 1000
        winners, steps = select([*priority, give_up], who, selection)
        step += steps
        evidence = {item: who.evidence_start for item in winners if item < count}
        if not evidence:
            break
        evidence = {item: level for item, level in evidence.items() if priority[item]}
        while evidence and not found:
            step, share = step + 1, alertness / len(evidence)
            for item in evidence:
                evidence[item] += share * who.gain * lead[item] / (1 + who.crowding * sum(energy))
                evidence[item] += who.evidence_noise * math.sqrt(share) * next(sampling[item])
                priority[item] *= evidence[item] > 0
            found = max(evidence.values()) >= 1
            evidence = {item: level for item, level in evidence.items() if level > 0}
    slowness = alertness**-who.slowing
    decided = max(step * who.ms_per_step, 0 if found else who.give_up_ms * slowness)
    return "present" if found != (
        lapse < who.lapses
    ) else "absent", decided + who.motor_ms * slowness
