"""What runs in the user's interpreters. These files need Python 3.8 and never import `migrate`."""
