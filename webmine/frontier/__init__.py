"""What to fetch next, and when. Pure: the clock and the random source are passed in."""
