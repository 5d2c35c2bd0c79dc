"""Reading xlsx as a stream, at a cost that is bounded before the work is done.

openpyxl builds every cell and style that a file declares before anything can be counted, and
python-calamine tells nothing of number formats, hidden rows or error cells.
"""
