"""Mentions to links, by composing the stages."""
