"""The tongue's surface: traced in each image, and registered onto the reference's. See docs/methods.md."""
