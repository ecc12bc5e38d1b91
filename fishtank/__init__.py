"""The fish tank: an arcade application written on Shoal's public API."""

MOST_FISH = 4_000_000
