"""From a dataset and a method to a result, whole or in parts."""
