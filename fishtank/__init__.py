"""The fish tank: an arcade application built on the public API."""
