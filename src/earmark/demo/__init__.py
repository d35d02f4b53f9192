"""A whole run on a made-up video, with a model that ships in the package."""
