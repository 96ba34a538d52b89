"""Nutch's files, command lines and dump layouts, translated at the edge."""
