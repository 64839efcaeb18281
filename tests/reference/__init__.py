"""The six feature groups in plain Python, written from their definitions alone.

It shares no code with the product, so that agreement between the two means something. It is also
the benchmarks' baseline.
"""

from tests.reference.reference import Reference, standard_files, standard_reference

__all__ = ["Reference", "standard_files", "standard_reference"]
