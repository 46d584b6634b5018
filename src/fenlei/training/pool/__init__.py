"""Labelling a pool from what the teachers say: `self_training.SelfTraining`."""
