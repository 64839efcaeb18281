"""What it takes to keep a connection working: URLs, poolers, pings, waits and failures."""
