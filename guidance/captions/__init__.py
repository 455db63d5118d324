"""Sentences from a classifier's latent space, by a denoising adversarial autoencoder."""
