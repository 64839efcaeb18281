"""Typed ORM classes for the store's tables. Use them with `FeatureStore.session()`."""

# ruff: noqa: F403
from featurestore.models.base import Base as Base
from featurestore.models.corpora import *
from featurestore.models.groups import *
from featurestore.models.learning import *
from featurestore.models.lexicons import *
from featurestore.models.pairs import *
from featurestore.models.sources import *
from featurestore.models.summaries import *
from featurestore.models.training import *
from featurestore.models.trees import *
from featurestore.models.views import *
from featurestore.models.wordnet import *
