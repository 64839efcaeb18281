"""The HTTP service and its pages. They hold no logic: each route calls methods of FeatureStore."""
