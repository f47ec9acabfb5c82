"""What xaudit measures, with one file for each section of the report."""
