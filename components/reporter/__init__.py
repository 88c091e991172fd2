"""The page that ends each run."""
