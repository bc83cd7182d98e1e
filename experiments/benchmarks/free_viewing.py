"""Eight fixations on a photograph, against OpenCV's fine-grained saliency map alone."""

import cv2
import numpy as np
from PIL import Image
from skimage import data

import neurosim
from experiments.benchmarks.timing import Row, best


def measure():
    cv2.setNumThreads(1)
    image = np.asarray(Image.fromarray(data.coffee()).resize((800, 600)))
    model = neurosim.SelectiveTuning.preset("free-viewing", fixations=8)
    peer = cv2.saliency.StaticSaliencyFineGrained_create()
    ours, theirs = best(lambda: neurosim.run(model, image), lambda: peer.computeSaliency(image))
    yield Row("free-viewing, 800×600, 8 fixations", "OpenCV's fine-grained map", theirs, ours, -0.6)
