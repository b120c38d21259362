"""Removing secrets from text before it is written."""

from gamerdb.redaction.redactor import Redactor

__all__ = ["Redactor"]
