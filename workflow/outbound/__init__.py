"""Requests that the server makes to addresses which its users chose."""
