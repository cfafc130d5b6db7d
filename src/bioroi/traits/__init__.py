"""What is particular to each trait: slap positions, iris circles, upright crops."""
