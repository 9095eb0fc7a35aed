"""What every other folder stands on: the dataset, two-way tables, errors and files."""
