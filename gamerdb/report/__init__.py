"""Showing people what a memory has learned."""

from gamerdb.report.html import render_report

__all__ = ["render_report"]
