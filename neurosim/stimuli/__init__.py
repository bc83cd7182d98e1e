"""Images from files, and generated displays with their ground truth."""
