"""Elicitation methods. Each is one class here and one file in conf/method."""
