"""Recording in the browser, and live feedback."""
