"""`xaudit init`: a commented spec to start from."""
