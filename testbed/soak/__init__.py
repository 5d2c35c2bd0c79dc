"""A long run under faults that overlap, in chapters that are each judged from outside."""
