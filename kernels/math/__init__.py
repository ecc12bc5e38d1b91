"""Formulas that know nothing of worlds: trigonometry and easing."""
