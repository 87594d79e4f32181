"""Runs a Windows Python interpreter under Wine, for tests and for the installer build."""
