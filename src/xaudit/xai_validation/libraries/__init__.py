"""Explainers of Captum, shap and pytorch-grad-cam, run as their libraries run them."""
