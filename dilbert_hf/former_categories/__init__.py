"""The categories of taggers of 0.4 and earlier, which are read and applied but no longer made."""
