"""The FeatureStore facade. Each module holds one topic's methods, and none holds logic."""

from featurestore.store.features import FeatureMethods
from featurestore.store.learning import LearningMethods
from featurestore.store.lexicons import LexiconMethods
from featurestore.store.operations import OperationMethods
from featurestore.store.reporting import ReportingMethods
from featurestore.store.sources import SourceMethods
from featurestore.store.syntax import SyntaxMethods
from featurestore.store.training import TrainingMethods


class FeatureStore(
    OperationMethods,
    ReportingMethods,
    LearningMethods,
    SyntaxMethods,
    TrainingMethods,
    FeatureMethods,
    LexiconMethods,
    SourceMethods,
):
    """A feature store, in the database that a URL or an SQLAlchemy engine names.

    With neither it uses FEATURESTORE_URL, or else the embedded server. An empty database gets its
    schema. One object can be shared between threads, and across a fork.
    """

    def __repr__(self) -> str:
        return f"FeatureStore({self.url!r})"
