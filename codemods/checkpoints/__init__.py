"""The rules of `migrate checkpoint`, and when `upgrade` recommends it."""
