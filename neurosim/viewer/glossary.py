"""The terms that the page explains in place. The manual's glossary is made from them too."""

_OF_ALL = {
    "activation": "What a unit tells the units above it: its drive times its gate.",
    "activity": "A competitor's strength while it competes. The rule changes it at each step.",
    "beam": "The part of each layer that attention is still considering. It starts as the whole "
    "top layer, and narrows in each layer below to the inputs of the winners above.",
    "bias": "The weight of each place in the bottom layer: the priors, any cue, and any retina's "
    "preference for places near the eye.",
    "cell": "All the units at one place in a ply, one for each feature.",
    "clamp": "An intervention that holds units at a chosen value.",
    "competition": "A contest, held over some steps under a rule, in which the weaker are "
    "suppressed until the winners are left. Also called winner-take-all, or WTA.",
    "cue": "An intervention that strengthens the input around a place.",
    "decay": "The rule in which each competitor loses activity to every one that is stronger by "
    "more than θ. Near-ties win together.",
    "direct-max": "The rule in which the strongest competitor alone wins, in one step.",
    "drive": "What a unit or a competitor gets from its inputs, before any gate.",
    "duration": "How long the eye stays at a fixation: from landing until the next is chosen.",
    "eye": "Where a model with a retina is looking. It starts at the picture's centre, and jumps "
    "to each fixation.",
    "fixation": "One act of attention: the place that a selection settles on.",
    "gate": "How much of a unit's drive attention lets through, from 0 to 1. It closes on the "
    "losers of a competition.",
    "high frequency": "A view of fine detail, in which the members of a group are seen one by one.",
    "inhibit zone": "The units in the beam that are still competing, or have lost.",
    "inhibition of return": "The suppression of what was attended, so that attention moves on.",
    "intervention": "A script's change to a running model: a lesion, a clamp or a cue.",
    "layer": "One ply of a pyramid. Layer 0 is nearest the image, and each one above is coarser.",
    "leaky": "The rule in which competitors gather their drive, leak and inhibit each other, "
    "until one reaches a threshold.",
    "lesion": "An intervention that silences units.",
    "low frequency": "A blurred view, in which a group is seen as one whole.",
    "pass zone": "The units under the winners of a competition. Their gates stay open.",
    "peak": "The strongest RF in its neighbourhood. Under some rules only peaks compete.",
    "ply": "A sheet of units, with rows, columns and features, that changes as one at each step.",
    "prior": "A weight that favours some features or places before they compete.",
    "pyramid": "The stack of layers that measures one feature, such as edges at 90°.",
    "region": "A connected salient area, which the singular-plural model attends to as one thing.",
    "retina": "What makes a model's view depend on its eye: far places are blurred, and weigh "
    "less.",
    "RF": "Receptive field: the patch that a unit or a competitor draws on. In selective tuning, "
    "the competitors are strips of a layer.",
    "saliency": "How strongly a thing calls for attention. An RF's is its mean activation, "
    "weighted by its size.",
    "scanpath": "A run's fixations, in order.",
    "selection": "One choice of what to attend to, with all the competitions that lead to it.",
    "shot noise": "Luck in a competition. Each drive is divided by an exponential random number, "
    "so a competitor's chance of leading is in proportion to its strength.",
    "signal": "A ply as it is recorded, under its name: a layer, a gate or any other map.",
    "step": "One tick of the simulation's clock, in which activation climbs one layer.",
    "trace": "What is left of a thing that appeared in a film, and is fading.",
    "unit": "One simulated neuron, which answers to one feature at one place.",
    "θ": "Theta, decay's threshold: competitors within it of the strongest are not suppressed.",
}

OF_TRIALS = {
    "alertness": "How fast a participant gathers evidence and moves in one trial. It is usually "
    "near 1.",
    "clock": "What times the response. It starts when the frame that is to be judged appears.",
    "distractor": "An item that is not a target.",
    "evidence": "A noisy running sum of an attended item's likeness. At 1 the item is taken for a "
    "target, and at 0 it is rejected.",
    "give-up unit": "A competitor that is at no place, and stands for ending the search. It does "
    "so if it wins alone.",
    "guidance": "The part of an item's priority that comes from its colour, form and contrast.",
    "item": "One of the things in a trial's display.",
    "likeness": "How much more an item looks like a target than like a distractor. Below 0, it "
    "looks more like a distractor.",
    "motor time": "The part of a reaction time that is not spent on deciding, such as moving the "
    "finger.",
    "onset": "The boost that an item's priority gets when the item changes. It fades.",
    "priority": "How strongly an item calls for attention: its guidance, raised by an onset and "
    "lowered by inhibition of return.",
    "target": "What the participant is looking for.",
    "trial": "One showing of a display, which ends when the participant presses a key.",
}

GLOSSARY = dict(sorted((_OF_ALL | OF_TRIALS).items(), key=lambda entry: entry[0].lower()))
