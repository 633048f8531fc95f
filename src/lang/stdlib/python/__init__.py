"""The standard modules that are written in the language itself and built into the binary.

This file only keeps their names apart from CPython's for mypy. Each module guards its imports for annotations with
its own TYPE_CHECKING, so that loading it does not load `typing`; names that Rust supplies are declared there too.
"""
