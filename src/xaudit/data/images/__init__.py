"""Image files become scans."""
