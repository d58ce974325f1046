"""What a verification is asked, the copies that it runs in, and its result."""
