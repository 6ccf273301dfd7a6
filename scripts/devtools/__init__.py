"""The Python behind the scripts in this folder's parent."""
