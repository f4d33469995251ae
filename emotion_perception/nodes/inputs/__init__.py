"""Subscriptions that hear any publisher, and the diagnostics that sum them up."""
