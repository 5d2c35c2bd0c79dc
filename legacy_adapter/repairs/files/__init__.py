"""The hospital's lists, as files: importing them, and holding them against ours."""
