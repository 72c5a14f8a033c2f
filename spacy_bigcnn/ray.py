"""Tagging with Ray Data. Needs the `ray` extra."""

from .bulk.ray import ENTITIES, TagBatch

__all__ = ["ENTITIES", "TagBatch"]
