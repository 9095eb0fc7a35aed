"""The contracts that plugins keep, their options, and the guards on what they hand back."""
