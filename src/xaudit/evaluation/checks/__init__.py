"""The checks of data and predictions. Every check at the top of a module in this folder runs.

A check that has nothing to look at raises `NotApplicable`. One that ends without a flag thereby
says that it looked and found none, which a gate relies on. So each flag has a check to itself.
"""
