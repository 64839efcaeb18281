"""Typed ORM classes for the store's tables. Use them with `FeatureStore.session()`."""

# ruff: noqa: F403
from featurestore.models.base import Base as Base
from featurestore.models.data.corpora import *
from featurestore.models.data.lexicons import *
from featurestore.models.data.terms import *
from featurestore.models.data.thesauri import *
from featurestore.models.data.trees import *
from featurestore.models.data.wordnet import *
from featurestore.models.groups import *
from featurestore.models.learning import *
from featurestore.models.pairs import *
from featurestore.models.project import *
from featurestore.models.relatives import *
from featurestore.models.reviews import *
from featurestore.models.snapshots import *
from featurestore.models.sources import *
from featurestore.models.summaries import *
from featurestore.models.training import *
from featurestore.models.views import *
