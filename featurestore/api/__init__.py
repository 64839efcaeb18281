"""The FeatureStore facade. Each module holds one topic's methods, and none holds logic."""

from featurestore.api.classifiers import LearningMethods
from featurestore.api.features import FeatureMethods
from featurestore.api.lexicons import LexiconMethods
from featurestore.api.operations import OperationMethods
from featurestore.api.reporting import ReportingMethods
from featurestore.api.sources import SourceMethods
from featurestore.api.syntax import SyntaxMethods
from featurestore.api.training import TrainingMethods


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
