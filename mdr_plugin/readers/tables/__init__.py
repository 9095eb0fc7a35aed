"""From text and workbooks to columns, and what their cells mean."""
