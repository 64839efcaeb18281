"""The FeatureStore facade. Each module holds one topic's methods, which call the layers below."""

from featurestore.api.classifiers import LearningMethods
from featurestore.api.discovery.exports import ExportMethods
from featurestore.api.discovery.relatives import DiscoveryMethods
from featurestore.api.discovery.terms import TermMethods
from featurestore.api.features import FeatureMethods
from featurestore.api.loading.lexicons import LexiconMethods
from featurestore.api.loading.sources import SourceMethods
from featurestore.api.loading.syntax import SyntaxMethods
from featurestore.api.loading.thesauri import ThesaurusMethods
from featurestore.api.operations import OperationMethods
from featurestore.api.project import ProjectMethods
from featurestore.api.reporting import ReportingMethods
from featurestore.api.reviews import ReviewMethods
from featurestore.api.snapshots import SnapshotMethods
from featurestore.api.teaching import TeachingMethods
from featurestore.api.training import TrainingMethods


class FeatureStore(
    ProjectMethods,
    ReviewMethods,
    ExportMethods,
    DiscoveryMethods,
    TeachingMethods,
    TermMethods,
    ThesaurusMethods,
    SnapshotMethods,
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
