"""The OUT folder: results, files and review decisions, safe against a kill."""
