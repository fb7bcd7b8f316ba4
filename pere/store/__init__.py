"""Everything that is kept on disk: models, cached fits and results."""
