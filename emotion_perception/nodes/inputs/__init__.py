"""Subscriptions that match any publisher, and their diagnostics."""
