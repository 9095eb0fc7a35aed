"""Finds the plugins, built-in or not, and makes a method and readers of them."""
