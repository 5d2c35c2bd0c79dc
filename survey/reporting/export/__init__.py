"""A form's surveys and answers as a table, with its codebook."""
