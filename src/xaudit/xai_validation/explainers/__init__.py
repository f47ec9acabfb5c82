"""The explainers, one to a file. A spec can name each that is declared with `@explainer`.

Every module here is imported to list them, so none may import torch at its top.
"""
