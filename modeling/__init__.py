"""References, adapted models, experiments and the talking head."""
